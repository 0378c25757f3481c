// Fits a workload script to a log, so that other flags can be tried on it.
#pragma once

#include <cstddef>
#include <expected>
#include <string>
#include <vector>

#include "heap/log/summary.h"
#include "heap/log/trial.h"

namespace nmt::heap::log {

// Of a longer log, the script covers the end.
inline constexpr std::size_t kMostFittedCollections = 1000;

struct Workload {
  std::string script;
  std::size_t resident = 0;  // the values for RunOptions
  std::size_t resident_metaspace = 0;
  std::vector<std::string> flags;  // that give the logged heap
  Logged logged;
  std::expected<Trial, std::string> trial;  // the error says why the script was not run
};

// Runs a few variants, and returns the one that is closest to the log. Throws InputError if the log holds no
// collection.
Workload fit_workload(const GcLog& log, const Summary& summary);

}  // namespace nmt::heap::log
