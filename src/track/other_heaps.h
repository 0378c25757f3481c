// The other allocators in a host: libc's own, and any that the program brings.
#pragma once

namespace nmt::track {

// Sends every later look-up of libc's allocator to ours, and lets blocks of the allocator that ours hides go back
// there. Call once, on the side stack, as the preloaded library starts.
void meet_other_heaps() noexcept;

}  // namespace nmt::track
