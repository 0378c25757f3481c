// Live data as stretches of neighbouring objects, which is how a sweep and a compaction see it.
#pragma once

#include "heap/phases/live_map.h"

namespace nmt::heap {

struct Extent {
  std::byte* start;
  std::size_t size;
  bool has_references;
  std::byte* destination;  // the same as `start` until a compaction is planned

  std::byte* end() const { return start + size; }
};

using Extents = GcVector<Extent>;

// In address order. Long stretches are cut between objects, so that workers can share them.
Extents live_extents(const ObjectModel& model, const LiveMap& live, const Space& space);

std::size_t total_size(const Extents& extents);

template <class Visit>
void for_each_object(const ObjectModel& model, const Extent& extent, Visit&& visit) {
  for (std::byte* address = extent.start; address < extent.end(); address += model.size_of(object_at(address))) {
    visit(object_at(address));
  }
}

}  // namespace nmt::heap
