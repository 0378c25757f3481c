// Growth in words and small plots, as `why`, `top` and the HTML report all give it. All text from here is printable.
#pragma once

#include <string>
#include <vector>

#include "analysis/growth/diagnosis.h"
#include "render/terminal.h"

namespace nmt::render {

// "+12 KiB/s", or by the minute, hour or day for a slow one.
std::string rate_text(double bytes_per_second);

// "It holds 70 MiB: app 69 MiB, thread 1 MiB. The peak was 72 MiB."
std::string holdings_text(const analysis::Profile& profile);

// The answer, and what else is worth a sentence: the evidence for a death, damage, and the time left.
std::string headline(const analysis::Profile& profile, const analysis::Diagnosis& diagnosis);
std::vector<std::string> diagnosis_notes(const analysis::Profile& profile, const analysis::Diagnosis& diagnosis);
Style verdict_style(const analysis::Diagnosis& diagnosis);
std::string time_left_text(const analysis::Deadline& deadline);

// The lead stack from its origin outward.
analysis::Stack stack_from_origin(const analysis::Profile& profile, const analysis::Suspect& suspect);
// As stack_line(), but names the library or the category if there are no frames.
std::string where_text(const analysis::Profile& profile, const analysis::Site& site, const analysis::Stack& stack,
                       std::size_t width);

// "1.2 MiB in 300 blocks (app), at this rate for 15 s, from strdup"
std::string holding_text(const analysis::Profile& profile, const analysis::TimeAxis& axis,
                         const analysis::Suspect& suspect);
// "40 stacks, through get 60%, put 40%"; empty for a single stack.
std::string callers_text(const analysis::Suspect& suspect);
// "level for 12 s"
std::string cleared_text(const analysis::TimeAxis& axis, const analysis::Cleared& cleared);

// Heights from 0 to 1 at equal steps in time, from a little before point `since` to the end.
std::vector<double> plot_heights(const analysis::TimeAxis& axis, const analysis::Curve& curve, std::size_t since,
                                 std::size_t count);
// The same, as one line of block characters.
std::string sparkline(const analysis::TimeAxis& axis, const analysis::Curve& curve, std::size_t since,
                      std::size_t width);

}  // namespace nmt::render
