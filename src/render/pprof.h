// A gzipped profile.proto, with names in it, so that pprof needs none of the program's files.
#pragma once

#include <string>

#include "analysis/measure.h"

namespace nmt::render {

// Every measure is in it; pprof starts with `shown`.
std::string pprof_profile(const analysis::Profile& profile, const analysis::Measure& shown);

}  // namespace nmt::render
