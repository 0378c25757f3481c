// Growth that hides under a sawtooth or churn larger than itself: only the troughs show it.
#pragma once

#include <optional>

#include "analysis/growth/trend.h"

namespace nmt::analysis {

std::optional<Growth> find_rising_troughs(const TimeAxis& axis, const Curve& curve, double shortest);

}  // namespace nmt::analysis
