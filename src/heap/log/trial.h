// How close a run of a fitted script comes to its log.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "heap/log/model.h"

namespace nmt::heap::log {

struct Counts {
  // JDKs differ in the names that they give to the last.
  enum Demand : std::uint8_t { request, metaspace, heap };

  std::size_t young = 0;
  std::array<std::size_t, 3> full_by_demand{};

  std::size_t full() const { return full_by_demand[request] + full_by_demand[metaspace] + full_by_demand[heap]; }
  void add(const Entry& entry);
};

struct Logged : Counts {
  bool ends_exhausted = false;  // with a heap full of live data
  bool ends_out_of_metaspace = false;
};

struct Trial : Counts {
  Outcome outcome = Outcome::completed;
  double error = 0;  // 0 if every count is the log's
  bool repeats_log = false;
};

// There must be at least one pause.
Logged count_logged(const FittedPauses& pauses);

Trial compare_with_log(const RunResult& result, const Logged& logged);

}  // namespace nmt::heap::log
