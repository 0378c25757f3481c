// Runs a fitted script once, to see whether it repeats its log.
#pragma once

#include <cstddef>
#include <expected>
#include <string>

#include "heap/log/workload.h"

namespace nmt::heap::log {

struct Trial {
  Outcome outcome = Outcome::completed;
  std::size_t young = 0;
  std::size_t full = 0;
  bool repeats_log = false;
};

// The error says why the script was not run.
std::expected<Trial, std::string> try_workload(const Workload& workload, const Summary& summary);

}  // namespace nmt::heap::log
