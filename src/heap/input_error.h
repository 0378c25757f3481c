#pragma once

#include <stdexcept>

namespace nmt::heap {

// A mistake in a script or a flag. The message names it, and is fit to show as it is.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace nmt::heap
