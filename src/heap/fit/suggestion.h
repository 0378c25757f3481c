// Flags that would fit.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "heap/fit/footprint.h"

namespace nmt::heap::fit {

struct Suggestion {
  std::vector<std::string> flags;  // all of them: those that stay, then the new ones
  Footprint footprint;
};

// Keeps as much of the heap, and of the limits that `words` set, as it can. What it returns has been judged to fit.
std::optional<Suggestion> suggest_flags(const std::vector<std::string>& words, const Deployment& deployment);

}  // namespace nmt::heap::fit
