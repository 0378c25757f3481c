// A full cache of entries of many sizes, or a queue, wanders up and down, and for a while that can look like growth.
#pragma once

#include "analysis/growth/trend.h"

namespace nmt::analysis {

// Whether the curve wanders, and a random walk with such steps could well have gained as much.
bool may_be_drift(const TimeAxis& axis, const Curve& curve, const Growth& growth);

}  // namespace nmt::analysis
