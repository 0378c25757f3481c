// A garbage collection at nmt's own request. It takes memory too, and HotSpot does not survive a refusal of that.
#pragma once

#include <cstdint>

#include "stack/modules.h"

namespace nmt::jvm {

// Call once the VM has chosen its collector.
void start_collections(const stack::Module& libjvm) noexcept;

// What direct memory must leave free under the total's ceiling, so that a collection can still run.
std::int64_t room_for_collection() noexcept;

// Does nothing if a ceiling is too near. For one thread at a time, in its native state and outside the tracker.
void collect_if_safe() noexcept;

}  // namespace nmt::jvm
