// Folded stacks, as flamegraph.pl, inferno and speedscope read them: "main;serve;parse_header 1200".
#pragma once

#include <string>

#include "analysis/measure.h"

namespace nmt::render {

std::string folded_stacks(const analysis::Profile& profile, const analysis::Measure& measure);

}  // namespace nmt::render
