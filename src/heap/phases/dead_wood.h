// Moving all of the old generation to close a small hole at its bottom is not worth it. These choose where sliding
// starts; dead objects below that stay, and count as used.
#pragma once

#include "heap/phases/extents.h"

namespace nmt::heap {

// Serial and Parallel: holes from the bottom up, while they add up to at most 5% of the space.
std::byte* past_small_holes(const Space& old, const Extents& live);

// Parallel Old works in regions of this size.
inline constexpr std::size_t kRegion = 512 * kKiB;

// Parallel Old: the region from which sliding wins the most room for the least work. With `maximum`, the first region
// that has a hole.
std::byte* past_dense_prefix(const Space& old, const Extents& live, bool maximum);

}  // namespace nmt::heap
