#pragma once

#include <string>
#include <vector>

#include "heap/log/model.h"

namespace nmt::heap::log {

// Sets of flags that may give the logged heap, the likeliest first. There is at least one.
std::vector<std::vector<std::string>> flags_like(const GcLog& log, const Summary& summary, const FittedPauses& pauses);

}  // namespace nmt::heap::log
