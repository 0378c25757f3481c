#pragma once

#include <stdexcept>
#include <string>

#include "heap/result.h"

namespace nmt::heap {

// The Java error that ends a simulated program. The message says why, in plain words.
class VmError : public std::runtime_error {
 public:
  VmError(Outcome outcome, const std::string& explanation) : std::runtime_error(explanation), outcome_(outcome) {}
  Outcome outcome() const { return outcome_; }

 private:
  Outcome outcome_;
};

}  // namespace nmt::heap
