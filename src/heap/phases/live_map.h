#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "base/shared.h"
#include "heap/spaces/heap.h"

namespace nmt::heap {

// A bit for every place where an object can start, set for those that a mark has reached.
class LiveMap {
 public:
  explicit LiveMap(Heap& heap) : heap_(heap) { cover(); }

  // Takes in what has been allocated since.
  void cover() {
    for (std::size_t index = 0; index < Heap::kSpaces; ++index) {
      bits_[index].resize(heap_.space(index).used() / kBytesPerWord + 1);
    }
  }
  void forget_young() {
    for (Space* space : {&heap_.eden(), &heap_.from(), &heap_.to()}) bits_[heap_.index_of(space->bottom())].clear();
    cover();
  }

  bool is_marked(const Object* object) {
    const Bit bit = bit_of(object);
    return (shared::load(bit.word, __ATOMIC_RELAXED) & bit.mask) != 0;
  }
  // True for the one caller that marked it first.
  bool mark(const Object* object, bool among_threads = false) {
    const Bit bit = bit_of(object);
    if ((shared::load(bit.word, __ATOMIC_RELAXED) & bit.mask) != 0) return false;
    if (among_threads) return (__atomic_fetch_or(&bit.word, bit.mask, __ATOMIC_RELAXED) & bit.mask) == 0;
    bit.word |= bit.mask;
    return true;
  }

  // In address order.
  template <class Visit>
  void for_each(const Space& space, Visit&& visit) const {
    if (space.empty()) return;
    std::byte* start = space.bottom();
    for (std::uint64_t word : bits_[heap_.index_of(start)]) {
      for (; word != 0; word &= word - 1) visit(object_at(start + std::countr_zero(word) * kObjectAlignment));
      start += kBytesPerWord;
    }
  }

 private:
  static constexpr std::size_t kBytesPerWord = 64 * kObjectAlignment;
  struct Bit {
    std::uint64_t& word;
    std::uint64_t mask;
  };

  Bit bit_of(const Object* object) {
    const std::size_t index = heap_.index_of(object);
    const std::size_t offset = address_of(object) - heap_.space(index).bottom();
    return {bits_[index][offset / kBytesPerWord], std::uint64_t{1} << offset / kObjectAlignment % 64};
  }

  Heap& heap_;
  std::array<GcVector<std::uint64_t>, Heap::kSpaces> bits_;
};

}  // namespace nmt::heap
