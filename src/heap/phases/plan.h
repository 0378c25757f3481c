// Decides where a compaction puts each live object.
#pragma once

#include <array>
#include <functional>

#include "heap/phases/extents.h"

namespace nmt::heap {

struct SlideRules {
  // Where sliding starts in the old generation, given its live data and the young generation's live bytes. By default
  // at the bottom.
  std::function<std::byte*(const Extents& old, std::size_t young_bytes)> start_in_old;
  // Parallel Old moves whole regions out of a young space, and leaves the rest in that space.
  bool by_regions = false;
};

struct CompactionPlan {
  // Those of one space follow each other, in address order, and none moves up within its space.
  Extents extents;
  std::array<std::byte*, Heap::kSpaces> tops{};
};

// Live data slides into old in address order, then into eden, then into the survivor spaces.
CompactionPlan plan_compaction(Heap& heap, const LiveMap& live, const SlideRules& rules);

}  // namespace nmt::heap
