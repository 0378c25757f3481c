#include "heap/phases/plan.h"

#include <span>

#include "heap/phases/dead_wood.h"

namespace nmt::heap {
namespace {

class Planner {
 public:
  Planner(Heap& heap, bool by_regions) : heap_(heap), by_regions_(by_regions), destination_(&heap.old().space) {
    for (std::size_t index = 0; index < Heap::kSpaces; ++index) plan_.tops[index] = heap.space(index).bottom();
  }

  // For old and PermGen, whose data always fits where it is.
  void slide_within(Space& space, const Extents& live, std::byte* start) {
    std::byte*& top = top_of(space);
    top = start;
    for (Extent extent : live) {
      if (extent.start >= top) extent.destination = top;
      top = std::max(top, extent.destination + extent.size);
      plan_.extents.push_back(extent);
    }
  }

  void slide_young(Space& source, std::span<Extent> live) {
    while (const std::byte* cut = first_misfit(live)) {
      if (by_regions_) cut = source.bottom() + round_down(cut - source.bottom(), kRegion);
      live = place_below(cut, live);
      destination_ = by_regions_ ? &source : next_destination();
    }
    place_below(source.top(), live);
  }

  CompactionPlan take() { return std::move(plan_); }

 private:
  std::byte*& top_of(const Space& space) { return plan_.tops[&space - &heap_.space(0)]; }

  Space* next_destination() {
    if (destination_ == &heap_.old().space) return &heap_.eden();
    return destination_ == &heap_.eden() ? &heap_.from() : &heap_.to();
  }

  // The first object for which the destination has no room, or null.
  std::byte* first_misfit(std::span<const Extent> live) {
    std::size_t room = destination_->bottom() + destination_->capacity() - top_of(*destination_);
    for (const Extent& extent : live) {
      if (extent.size <= room) {
        room -= extent.size;
        continue;
      }
      std::byte* misfit = extent.start;
      for_each_object(heap_.model(), extent, [&](Object* object) {
        if (address_of(object) <= extent.start + room) misfit = address_of(object);
      });
      return misfit;
    }
    return nullptr;
  }

  // Places the objects that start below `cut`, and returns the others.
  std::span<Extent> place_below(const std::byte* cut, std::span<Extent> live) {
    for (; !live.empty() && live.front().end() <= cut; live = live.subspan(1)) place(live.front());
    if (live.empty() || live.front().start >= cut) return live;
    Extent& rest = live.front();
    Extent head{rest.start, 0, rest.has_references};
    while (head.end() < cut) head.size += heap_.model().size_of(object_at(head.end()));
    place(head);
    rest.start += head.size;
    rest.size -= head.size;
    return live.subspan(rest.size == 0 ? 1 : 0);
  }

  void place(Extent extent) {
    std::byte*& top = top_of(*destination_);
    extent.destination = std::exchange(top, top + extent.size);
    plan_.extents.push_back(extent);
  }

  Heap& heap_;
  bool by_regions_;
  Space* destination_;
  CompactionPlan plan_;
};

}  // namespace

CompactionPlan plan_compaction(Heap& heap, const LiveMap& live, const SlideRules& rules) {
  const std::array young{&heap.eden(), &heap.from(), &heap.to()};
  std::array<Extents, young.size()> young_live;
  std::size_t young_bytes = 0;
  for (std::size_t index = 0; index < young.size(); ++index) {
    young_live[index] = live_extents(heap.model(), live, *young[index]);
    young_bytes += total_size(young_live[index]);
  }
  Space& old = heap.old().space;
  const Extents old_live = live_extents(heap.model(), live, old);

  Planner planner{heap, rules.by_regions};
  planner.slide_within(old, old_live, rules.start_in_old ? rules.start_in_old(old_live, young_bytes) : old.bottom());
  for (std::size_t index = 0; index < young.size(); ++index) planner.slide_young(*young[index], young_live[index]);
  planner.slide_within(heap.perm(), live_extents(heap.model(), live, heap.perm()), heap.perm().bottom());
  return planner.take();
}

}  // namespace nmt::heap
