// The young collection: copy what is alive out of eden and the full survivor space.
#pragma once

#include <array>

#include "heap/phases/world.h"

namespace nmt::heap {

// The order of copying decides who gets the survivor space and who is promoted early, so it follows HotSpot's.
enum class CopyStyle {
  breadth_first,  // Serial and CMS
  buffered,       // Parallel: depth first, last reference first, through promotion buffers
};

// Bytes in the survivor space, by age.
using AgeTable = std::array<std::size_t, MarkWord::kMaxAge + 1>;

struct Scavenge {
  AgeTable ages{};
  bool overflowed = false;
  std::size_t refused_size = 0;  // of the first object that found no room in old

  bool failed() const { return refused_size != 0; }
};

// The other survivor space must be empty. After a failure, what could not move is where it was and the heap is
// consistent, but only a full collection can empty the young generation.
Scavenge scavenge(const World& world, CopyStyle style, unsigned tenuring_threshold);

}  // namespace nmt::heap
