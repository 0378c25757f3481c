// What something held over a process's life, in the form that trends are judged in. Times are seconds from the start.
#pragma once

#include <array>
#include <cstddef>

#include "analysis/profile.h"

namespace nmt::analysis {

// The start, when nothing was held; the first sample of each bucket; the present.
inline constexpr std::size_t kMaxPoints = record::kBuckets + 2;
using PerPoint = std::array<double, kMaxPoints>;

struct Curve {
  PerPoint bytes{};         // the least held from each point to the next
  double deepest_fall = 0;  // the most that was ever given back

  void add(const Curve& other);
};

// The points that all curves of one profile share.
struct TimeAxis {
  explicit TimeAxis(const Profile& profile);

  Curve curve_of(const History& history, std::int64_t bytes_now) const;
  // As if the process had ended at that point.
  TimeAxis until(std::size_t point) const;
  std::size_t last() const { return points - 1; }
  // The point whose value holds at that time.
  std::size_t point_at(double seconds) const;

  std::size_t points = 1;
  PerPoint at{};
  PerPoint spacing{};  // the mean time between samples, from the point before to this one
  double end = 0;      // past the last point if the process has allocated nothing since
  // A process that exits tidies up first, so what it holds then says nothing of how it ran.
  bool has_present = false;
};

}  // namespace nmt::analysis
