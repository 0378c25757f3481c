// The figures that describe a whole log.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "heap/flags/geometry.h"
#include "heap/log/gc_log.h"

namespace nmt::heap::log {

struct Pauses {
  std::size_t count = 0;
  double seconds = 0;
  double longest = 0;

  void add(double pause) {
    ++count;
    seconds += pause;
    longest = std::max(longest, pause);
  }
};

struct Summary {
  Pauses young;
  Pauses full;
  Pauses cycles;
  std::optional<double> seconds;  // from the first collection to the end of the last, if the log has stamps
  std::size_t allocated = 0;

  Geometry geometry;  // at the end
  bool geometry_is_exact = false;
  std::size_t largest_heap = 0;  // committed, without the second survivor space

  std::size_t most_live = 0;  // after a full collection
  std::size_t most_metaspace = 0;
  // The heap's growth over one young collection: usually, and with an empty survivor space to start from.
  std::size_t usual_growth = 0;
  std::size_t usual_survivors = 0;
  std::size_t usual_pretenured = 0;                // in the intervals that had any
  std::optional<std::size_t> usual_cycle_percent;  // how full old was when a cycle opened

  bool promotion_failed = false;
  bool concurrent_mode_failure = false;

  double paused() const { return young.seconds + full.seconds + cycles.seconds; }
};

Summary summarize(const GcLog& log);

// What a young collection left of all that was allocated since the one before.
std::size_t growth_over(const Entry& young);

// The middle one, or zero if there are none.
template <class Number>
Number median(std::vector<Number> values) {
  if (values.empty()) return {};
  const auto middle = values.begin() + values.size() / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace nmt::heap::log
