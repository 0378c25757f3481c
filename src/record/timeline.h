// When the host samples, and how a bounded number of buckets covers a life of any length.
#pragma once

#include <algorithm>
#include <cstdint>

#include "record/layout.h"

namespace nmt::record {

// What one sample does to every Series: first the merge, if any, then the write to `slot`.
struct SamplePlan {
  std::uint32_t slot;
  bool opens_bucket;  // the sample replaces floor[slot]; otherwise it can only lower it
  bool merges;
  std::uint32_t merge_from;
  std::uint32_t merge_into;
};

// Counts a sample taken `now_ms` after the start, and makes room for it. Timeline::version is the caller's.
SamplePlan advance(Timeline& timeline, std::int64_t now_ms) noexcept;

// How long to wait after a sample taken at this age. The waits vary, or a program with a rhythm of its own would beat
// against them and seem to grow and shrink slowly.
std::int64_t sample_period_ms(std::int64_t age_ms, std::size_t record_bytes = 0) noexcept;

inline void add_sample(Series& series, const SamplePlan& plan, std::uint64_t bytes) noexcept {
  auto& floor = series.floor;
  if (plan.merges) floor[plan.merge_into] = std::min(floor[plan.merge_into], floor[plan.merge_from]);
  floor[plan.slot] = plan.opens_bucket ? bytes : std::min(floor[plan.slot], bytes);
  series.highest = std::max(series.highest, bytes);
  series.deepest_fall = std::max(series.deepest_fall, series.highest - bytes);
}

}  // namespace nmt::record
