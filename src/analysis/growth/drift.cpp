#include "analysis/growth/drift.h"

#include <cmath>

namespace nmt::analysis {

bool may_be_drift(const TimeAxis& axis, const Curve& curve, const Growth& growth) {
  // The first quarter may be the end of a warm-up.
  const std::size_t from = axis.point_at(0.75 * axis.at[growth.since] + 0.25 * axis.end);
  const double gain = curve.bytes[axis.last()] - curve.bytes[from];
  // What is full neither gains nor gives back a large part of what it holds.
  if (from == axis.last() || gain > curve.bytes[from] / 3 || curve.deepest_fall > curve.bytes[from] / 2) return false;
  const double slope = gain / (axis.at[axis.last()] - axis.at[from]);
  const auto off_the_line = [&](std::size_t point) {
    return curve.bytes[point] - curve.bytes[from] - slope * (axis.at[point] - axis.at[from]);
  };

  double rises = 0;
  double falls = 0;
  double squared_steps = 0;
  double sum = 0;
  double squares = 0;
  for (std::size_t point = from + 1; point < axis.points; ++point) {
    if (curve.bytes[point] > curve.bytes[point - 1]) ++rises;
    if (curve.bytes[point] < curve.bytes[point - 1]) ++falls;
    squared_steps += std::pow(off_the_line(point) - off_the_line(point - 1), 2);
    sum += off_the_line(point);
    squares += std::pow(off_the_line(point), 2);
  }
  const double scatter = squares - sum * sum / static_cast<double>(axis.points - from);
  // A sawtooth falls seldom, and churn forgets where it was: its Durbin-Watson ratio is near 2.
  const bool wanders = falls >= rises / 4 && squared_steps < 1.5 * scatter;
  return wanders && gain < 3.5 * std::sqrt(squared_steps);
}

}  // namespace nmt::analysis
