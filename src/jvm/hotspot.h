// Finds HotSpot in the process, however it was started, and plugs what we know about it into the tracker.
#pragma once

#include "stack/modules.h"

namespace nmt::jvm {

// For track::g_recognise_runtime.
void recognise(stack::Module& module) noexcept;

}  // namespace nmt::jvm
