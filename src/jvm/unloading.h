// What is remembered about an address in the code cache or in metaspace must go before that address is used again.
// JVMTI's events come too late for that, and change what the JIT records. But as the VM gives up code or classes it
// frees a block that belongs to them, and we are its allocator.
#pragma once

#include "jvm/memory.h"
#include "stack/side_stack.h"
#include "track/block.h"

namespace nmt::jvm {

// Raised at each such free, which also empties every thread's memo.
inline constinit std::uint64_t g_unloadings = 0;

// For what the VM's own malloc returned. False if that is no block of ours.
inline bool watch_for_free(Address allocated) noexcept {
  constexpr Address kHotSpotTrackingHeader = 16;  // under -XX:NativeMemoryTracking
  for (const Address payload : {allocated, allocated - kHotSpotTrackingHeader}) {
    const auto block = track::Block::find(reinterpret_cast<const void*>(payload));
    if (!block) continue;
    // Two threads that both flipped the mark would leave it off.
    if (!block->has_state(record::kWatched)) stack::on_side_stack([&] { block->add_state(record::kWatched); });
    return true;
  }
  return false;
}

}  // namespace nmt::jvm
