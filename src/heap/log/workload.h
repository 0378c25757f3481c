// Fits a workload script to a log, so that other flags can be tried on it.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "heap/log/summary.h"

namespace nmt::heap::log {

// Of a longer log, the script covers the end.
inline constexpr std::size_t kMostFittedCollections = 1000;

struct Workload {
  std::string script;
  std::size_t resident = 0;  // the values for RunOptions
  std::size_t resident_metaspace = 0;
  std::vector<std::string> flags;  // that give the logged heap
  std::size_t young = 0;           // the logged collections that it stands for
  std::size_t full = 0;
  std::size_t allocated = 0;
  bool ends_exhausted = false;  // with a heap full of live data
};

// Throws InputError if the log holds no collection.
Workload fit_workload(const GcLog& log, const Summary& summary);

}  // namespace nmt::heap::log
