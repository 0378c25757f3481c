#pragma once

#include "heap/phases/live_map.h"
#include "heap/phases/world.h"

namespace nmt::heap {

// Marks the old generation while the program runs on. What dies after it was marked, or arrives during the mark, floats
// until the next cycle. The program and the marker take turns on one thread, which keeps runs repeatable.
class ConcurrentMark {
 public:
  // The initial mark: the old objects that the roots and the young generation refer to.
  ConcurrentMark(const World& world, bool unloads_classes);
  ConcurrentMark(const ConcurrentMark&) = delete;
  ~ConcurrentMark() { world_.heap.old().changes.reset(); }

  // True once nothing is left to mark.
  bool mark_some(std::size_t objects);
  std::size_t scanned() const { return scanned_; }

  // Catches up with what the program changed, and empties the weak references to dead objects.
  const LiveMap& remark();

 private:
  void mark_from_roots_and_young();
  void reach_old(Object* object);

  World world_;
  bool unloads_classes_;
  LiveMap live_;
  std::size_t scanned_ = 0;
  GcVector<Object*> grey_;  // only old objects, which do not move
};

// Turns what lies between the marked objects of the old generation into its free list.
void sweep(Heap& heap, const LiveMap& live);

}  // namespace nmt::heap
