// Growth that dwarfs whatever its holder gives back: smooth, in steps or in bursts, from the start or from later on.
#pragma once

#include <optional>

#include "analysis/growth/trend.h"

namespace nmt::analysis {

// Enough to tell a trend from chance.
inline constexpr std::size_t kManyRises = 6;

// What was held at each point and never given back. It never falls, and growth is judged on it.
PerPoint kept_bytes(const TimeAxis& axis, const Curve& curve);

std::optional<Growth> find_climb(const TimeAxis& axis, const Curve& curve, double shortest);

// Whether it rose many times, and the next rise is overdue.
bool has_levelled_off(const TimeAxis& axis, const Curve& curve);

}  // namespace nmt::analysis
