#pragma once

#include <optional>

#include "heap/spaces/block_claims.h"
#include "heap/spaces/card_table.h"
#include "heap/spaces/free_list.h"
#include "heap/spaces/space.h"

namespace nmt::heap {

// What changed in the old generation behind the back of a concurrent mark.
struct OldChanges {
  CardTable stores;
  GcVector<Object*> arrivals;
};

// A space that grows on demand. Only CMS leaves holes in it.
class OldGeneration {
 public:
  OldGeneration(Space& space, std::size_t alignment);

  std::size_t capacity() const { return space.capacity(); }
  std::size_t used() const { return space.used() - holes.bytes(); }
  std::size_t free() const { return capacity() - used(); }
  // With what is not committed yet.
  std::size_t room() const { return space.max_capacity() - used(); }
  std::size_t largest_room() const { return std::max(holes.largest(), space.max_capacity() - space.used()); }
  std::size_t smallest_resize() const { return smallest_resize_; }

  std::byte* allocate(std::size_t size) {
    std::byte* memory = size <= holes.bytes() ? holes.take(size) : nullptr;
    if (memory == nullptr) memory = space.allocate(size);
    if (changes && memory != nullptr) changes->arrivals.push_back(object_at(memory));
    return memory;
  }
  std::byte* allocate_or_expand(std::size_t size) {
    std::byte* const memory = allocate(size);
    return memory != nullptr ? memory : expand_and_allocate(size);
  }
  std::byte* expand_and_allocate(std::size_t size);
  std::byte* promote(std::size_t size) {
    return !claims || claims->take(size, room()) ? allocate_or_expand(size) : nullptr;
  }

  // By at least this much if it can, or else as far as it can.
  void expand(std::size_t bytes);
  void shrink(std::size_t bytes);

  Space& space;
  FreeList holes;
  std::optional<BlockClaims> claims;  // CMS only
  CardTable young_references;
  std::optional<OldChanges> changes;  // while a concurrent mark runs

 private:
  std::size_t alignment_;
  std::size_t smallest_resize_;
};

}  // namespace nmt::heap
