// Whether a footprint fits, and what breaks first.
#pragma once

#include <string>
#include <string_view>

#include "heap/fit/footprint.h"

namespace nmt::heap::fit {

struct Verdict {
  bool fits = false;
  // If it fits: what would break first should the program outgrow the figures.
  Category category{};
  std::string_view
      failure;  // "oom-kill", "code-cache-full", or the outcome of a simulated run, such as "oom-metaspace"
  std::string explanation;
};

Verdict judge(const Footprint& footprint, const Deployment& deployment);

}  // namespace nmt::heap::fit
