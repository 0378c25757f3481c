// The other allocators in a host: libc's own, and any that the program brings.
#pragma once

namespace nmt::track {

// A sanitizer's runtime works only if it comes first among the libraries. If it does not, starts the program anew so.
void make_way_for_sanitizer() noexcept;

// Two copies of this library would make two records. This starts the program anew with only the first.
void leave_out_second_copy() noexcept;

// Sends every later look-up of libc's allocator to ours, and lets blocks of the allocator that ours hides go back
// there. Call once, on the side stack, as the preloaded library starts.
void meet_other_heaps() noexcept;

}  // namespace nmt::track
