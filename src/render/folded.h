// Folded stacks, as flamegraph.pl, inferno and speedscope read them: "main;serve;parse_header 1200".
#pragma once

#include <functional>
#include <string_view>

#include "analysis/measure.h"

namespace nmt::render {

// The text can reach gigabytes, so it comes in pieces.
void write_folded_stacks(const analysis::Profile& profile, const analysis::Measure& measure,
                         const std::function<void(std::string_view)>& write);

}  // namespace nmt::render
