#pragma once

#include <array>

#include "heap/flags/geometry.h"
#include "heap/memory/tracked.h"
#include "heap/object/object_model.h"
#include "heap/spaces/old_generation.h"

namespace nmt::heap {

// The largest that each space may become.
struct HeapPlan {
  Geometry limits;
  std::size_t perm = 0;
  std::size_t old_alignment = kPage;
  bool compressed_oops = true;

  std::size_t span() const;
};

// One reservation, so that a compressed pointer reaches all of it and one comparison tells young from old.
//
// | eden | survivor | survivor | old | PermGen, if any |
class Heap {
 public:
  static constexpr std::size_t kSpaces = 5;

  // `class_base` is null for plain class pointers. Nothing is committed yet.
  Heap(const HeapPlan& plan, const std::byte* class_base);
  Heap(const Heap&) = delete;

  const ObjectModel& model() const { return model_; }
  Space& eden() { return spaces_[0]; }
  Space& from() { return spaces_[from_]; }
  Space& to() { return spaces_[3 - from_]; }
  OldGeneration& old() { return old_; }
  Space& perm() { return spaces_[4]; }
  void swap_survivors() { from_ = 3 - from_; }

  std::size_t young_used() { return eden().used() + from().used(); }
  Geometry geometry() { return {eden().capacity(), from().capacity(), old_.capacity()}; }

  // Null is neither.
  bool is_young(const void* address) const { return address != nullptr && address < spaces_[3].bottom(); }
  bool is_old(const void* address) const { return address >= spaces_[3].bottom() && address < spaces_[4].bottom(); }

  Space& space(std::size_t index) { return spaces_[index]; }
  std::size_t index_of(const void* address) const {
    if (address >= spaces_[3].bottom()) return address < spaces_[4].bottom() ? 3 : 4;
    return address < spaces_[1].bottom() ? 0 : address < spaces_[2].bottom() ? 1 : 2;
  }

  // A reference store with its write barrier. Objects in PermGen refer only to each other, and need none.
  void store(Slot slot, Object* value) {
    model_.store(slot, value);
    if (!is_old(slot.address)) return;
    if (is_young(value)) {
      old_.young_references.record(slot);
    } else if (old_.changes) {
      old_.changes->stores.record(slot);
    }
  }

 private:
  Reservation memory_;
  std::array<Space, kSpaces> spaces_;
  std::size_t from_ = 1;
  ObjectModel model_;
  OldGeneration old_;
};

}  // namespace nmt::heap
