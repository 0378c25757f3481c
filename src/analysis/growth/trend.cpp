#include "analysis/growth/trend.h"

#include <algorithm>

#include "analysis/growth/climb.h"
#include "analysis/growth/drift.h"
#include "analysis/growth/troughs.h"

namespace nmt::analysis {

Trend judge(const TimeAxis& axis, const Curve& curve, double shortest) {
  std::optional<Growth> growth = find_climb(axis, curve, shortest);
  if (!growth && curve.deepest_fall > 0) growth = find_rising_troughs(axis, curve, shortest);
  if (growth && !may_be_drift(axis, curve, *growth)) return {.shape = Shape::growing, .growth = *growth};

  Trend trend;
  std::size_t changes = 0;
  double risen = 0;
  double fallen = 0;
  for (std::size_t point = 1; point < axis.points; ++point) {
    if (std::abs(curve.bytes[point - 1] - curve.bytes[axis.last()]) > curve.bytes[axis.last()] / 30) {
      trend.level_since = point;
    }
    const double change = curve.bytes[point] - curve.bytes[point - 1];
    if (change == 0) continue;
    ++changes;
    if (axis.at[point] >= axis.end / 3) (change > 0 ? risen : fallen) += std::abs(change);
  }
  if (has_levelled_off(axis, curve)) {
    trend.shape = Shape::levelled_off;
  } else if (fallen > curve.bytes[axis.last()] / 20) {
    trend.shape = fallen > 4 * risen ? Shape::shrinking : Shape::rises_and_falls;
  } else if (changes >= kManyRises) {
    trend.shape = Shape::no_trend;
  }
  return trend;
}

}  // namespace nmt::analysis
