#include "heap/phases/concurrent_mark.h"

#include "heap/phases/extents.h"
#include "heap/phases/mark.h"

namespace nmt::heap {

ConcurrentMark::ConcurrentMark(const World& world, bool unloads_classes)
    : world_(world), unloads_classes_(unloads_classes), live_(world.heap) {
  mark_from_roots_and_young();
  OldGeneration& old = world.heap.old();
  old.changes = OldChanges{CardTable{old.space.bottom()}};
}

void ConcurrentMark::reach_old(Object* object) {
  if (world_.heap.is_old(object) && live_.mark(object)) grey_.push_back(object);
}

void ConcurrentMark::mark_from_roots_and_young() {
  Heap& heap = world_.heap;
  live_.forget_young();
  GcVector<Object*> young;
  const auto reach = [&](Object* object) {
    if (!heap.is_young(object)) return reach_old(object);
    if (live_.mark(object)) young.push_back(object);
  };
  for_each_root(world_.roots, reach);
  heap.old().young_references.for_each([&](Slot slot) { reach(heap.model().load(slot)); });
  // This mark frees nothing young, so a weak reference can still hand such an object back to the program.
  for (WeakPool* pool : world_.roots.weak()) {
    const bool is_strong = pool == &world_.roots.loaders && !unloads_classes_;
    for (Object* const object : pool->table.entries()) {
      if (is_strong || heap.is_young(object)) reach(object);
    }
  }
  while (!young.empty()) {
    Object* const object = young.back();
    young.pop_back();
    for_each_target(world_, object, reach);
  }
}

bool ConcurrentMark::mark_some(std::size_t objects) {
  if (!grey_.empty()) live_.cover();
  for (; objects != 0 && !grey_.empty(); --objects, ++scanned_) {
    Object* const object = grey_.back();
    grey_.pop_back();
    for_each_target(world_, object, [this](Object* target) { reach_old(target); });
  }
  return grey_.empty();
}

const LiveMap& ConcurrentMark::remark() {
  Heap& heap = world_.heap;
  mark_from_roots_and_young();
  OldChanges& changes = heap.old().changes.value();
  changes.stores.for_each([&](Slot slot) { reach_old(heap.model().load(slot)); });
  for (Object* const object : changes.arrivals) reach_old(object);
  mark_some(SIZE_MAX);
  clear_weak_roots(world_.roots, [&](const Object* object) { return heap.is_old(object) && !live_.is_marked(object); });
  return live_;
}

void sweep(Heap& heap, const LiveMap& live) {
  OldGeneration& old = heap.old();
  old.holes.clear();
  std::byte* swept = old.space.bottom();
  for (const Extent& extent : live_extents(heap.model(), live, old.space)) {
    if (extent.start != swept) {
      old.young_references.forget(swept, extent.start);
      old.holes.add(swept, extent.start - swept);
    }
    swept = extent.end();
  }
  old.young_references.forget(swept, old.space.top());
  old.space.set_top(swept);
}

}  // namespace nmt::heap
