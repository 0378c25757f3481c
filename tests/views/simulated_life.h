// Histories as the host would have kept them, for programs that are given as functions of time.
#pragma once

#include <functional>
#include <vector>

#include "analysis/profile.h"

namespace nmt::test {

// The bytes held at a time in seconds. Times never go back.
using Holding = std::function<double(double)>;
// The first time, from the given one on, at which the program allocates.
using Activity = std::function<double(double)>;

// One site for each holding, with no stack, sampled through the host's own bucket policy.
analysis::Profile simulate_life(double seconds, const std::vector<Holding>& holdings, const Activity& activity = {});

// Innermost first.
void give_stack(analysis::Profile& profile, std::size_t site, const std::vector<std::string>& functions);

}  // namespace nmt::test
