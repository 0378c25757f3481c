// The flame graph's data: the `Tree` of web/report_2_flame.js.
#pragma once

#include "analysis/growth/suspects.h"
#include "analysis/measure.h"
#include "render/json.h"

namespace nmt::render {

// More than this makes a file too large to send around, and shows nothing that anyone would look for.
inline constexpr std::size_t kMostFlameBoxes = 40'000;

Json flame_tree_json(const analysis::Profile& profile, const analysis::GrowthReport& growth,
                     const analysis::Measure& shown);

}  // namespace nmt::render
