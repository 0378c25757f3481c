// What a log shows of live data that outgrows the heap.
#pragma once

#include <optional>
#include <string>

#include "heap/log/gc_log.h"

namespace nmt::heap::log {

// A full collection that found nearly all of a nearly full heap alive.
bool finds_heap_exhausted(const Entry& entry);

// A warning, if what full collections leave rises as it does in a leak.
std::optional<std::string> note_on_growth(const GcLog& log);

}  // namespace nmt::heap::log
