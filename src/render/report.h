// How much each category holds.
#pragma once

#include "analysis/profile.h"
#include "render/json.h"
#include "render/terminal.h"

namespace nmt::render {

// The categories that were ever used, with `app` split by library.
void print_categories(const Terminal& terminal, const analysis::Profile& profile);

// A line for each kind of fault that the host reported.
void print_faults(const Terminal& terminal, const analysis::Profile& profile);

// The largest stacks, one line each: now, or at the peak if the program has cleaned up.
void print_top_stacks(const Terminal& terminal, const analysis::Profile& profile, std::size_t most);

Json report_json(const analysis::Profile& profile);

}  // namespace nmt::render
