// Garbage collections near a ceiling. They take memory too, and HotSpot does not survive most refusals of that.
#pragma once

#include <cstdint>

#include "stack/modules.h"

namespace nmt::jvm {

// Call once the VM has chosen its collector.
void start_collections(const stack::Module& libjvm) noexcept;

// What direct memory must leave free under the total's ceiling, so that a collection can still run.
std::int64_t room_for_collection() noexcept;

// The errno for a heap that may not grow. Serial and CMS can go on with the heap that they have.
int refuse_heap() noexcept;
// What such a heap must leave free under the total's ceiling, so that the VM lives to do so.
std::int64_t room_that_heap_leaves() noexcept;

// Does nothing if a ceiling is too near. For one thread at a time, in its native state and outside the tracker.
void collect_if_safe() noexcept;

}  // namespace nmt::jvm
