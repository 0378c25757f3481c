// Whether one curve shows sustained growth, and if not, what it shows.
#pragma once

#include <optional>

#include "analysis/growth/curve.h"

namespace nmt::analysis {

struct Growth {
  double bytes_per_second = 0;
  std::size_t since = 0;  // the point from which that rate has held
};

enum class Shape {
  growing,
  sparse,  // too few changes to tell, or none
  no_trend,
  levelled_off,     // grew step by step, then stopped: a warm-up, or a cache that is full
  rises_and_falls,  // a sawtooth, a queue, work in flight
  shrinking,
};

struct Trend {
  Shape shape = Shape::sparse;
  Growth growth;                // if growing
  std::size_t level_since = 0;  // the point since which it has stayed within a few percent
};

// Growth that has lasted less than `shortest` seconds is not yet sustained.
Trend judge(const TimeAxis& axis, const Curve& curve, double shortest);

}  // namespace nmt::analysis
