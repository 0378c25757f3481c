// Finds what is alive.
#pragma once

#include "heap/phases/live_map.h"
#include "heap/phases/world.h"

namespace nmt::heap {

// Calls `visit` with everything that `object` keeps alive. It may be given null.
template <class Visit>
void for_each_target(const World& world, Object* object, Visit&& visit) {
  const ObjectModel& model = world.heap.model();
  const Klass& klass = model.klass_of(object);
  visit(world.roots.loader_of(klass));
  model.for_each_slot(object, klass.layout, [&](Slot slot) { visit(model.load(slot)); });
}

// Calls `visit` with each strong root, which may be null.
template <class Visit>
void for_each_root(Roots& roots, Visit&& visit) {
  for (Object* const object : roots.frames.words()) visit(object);
  for (RootTable* table : roots.strong()) {
    for (Object* const object : table->entries()) visit(object);
  }
}

LiveMap mark_from_roots(const World& world);

// Empties the weak references to dead objects.
template <class IsDead>
void clear_weak_roots(Roots& roots, IsDead&& is_dead) {
  for (WeakPool* pool : roots.weak()) {
    for (Object*& entry : pool->table.entries()) {
      if (entry != nullptr && is_dead(entry)) pool->clear_entry(entry);
    }
  }
}

}  // namespace nmt::heap
