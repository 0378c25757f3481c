// The HTML report: one file that answers what grows, where the memory is, and how that adds up to RSS.
#pragma once

#include <string>

#include "analysis/measure.h"

namespace nmt::render {

// The flame graph starts with `shown`.
std::string report_page(const analysis::Profile& profile, const analysis::Measure& shown);

}  // namespace nmt::render
