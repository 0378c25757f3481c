// What a scan for leaks or damage found.
#pragma once

#include "analysis/scan/run_leaks.h"
#include "analysis/scan/verify.h"
#include "render/json.h"
#include "render/sites.h"

namespace nmt::render {

// Nothing for the scan at exit.
using Paused = std::optional<std::chrono::microseconds>;

// Why blocks that a scan finds no pointer to may not be lost.
std::string unproven_text(analysis::Amount unproven);

void print_leaks(const Terminal& terminal, const analysis::Profile& profile, const analysis::LeakReport& report,
                 Paused paused, Extent extent, std::string_view lead = {});
void print_leaks_json(const analysis::Profile& profile, const analysis::LeakReport& report, Paused paused,
                      Extent extent);

// How much of its leaks a process shows as it ends.
inline constexpr Extent kLeaksAtExit{.sites = 10, .frames = 12};

void print_run_leaks(const Terminal& terminal, const analysis::RunLeaks& leaks);
Json run_leaks_json(const analysis::RunLeaks& leaks);

void print_verification(const Terminal& terminal, const analysis::Verification& verification, Extent extent);
void print_verification_json(const analysis::Verification& verification, Extent extent);

}  // namespace nmt::render
