#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include "heap/memory/tracked.h"
#include "heap/object/object.h"

namespace nmt::heap {

// Remembers slots of the old generation. A byte for each 512-byte card says that it is dirty, and a mask says which of
// its slots were written, so that a scan never has to find where objects start.
class CardTable {
 public:
  explicit CardTable(std::byte* base = nullptr) : base_(base) {}

  void record(Slot slot) {
    const Position position = position_of(slot.address);
    if (position.card >= dirty_.size()) [[unlikely]] {
      cover(position.card);
    }
    dirty_[position.card] = 1;
    masks_[position.card][position.word] |= position.bit;
  }

  // Visits the slots in address order, and keeps those for which `visit` is true.
  template <class Visit>
  void filter(Visit&& visit) {
    for (std::size_t card = next_dirty(0); card < dirty_.size(); card = next_dirty(card + 1)) {
      Mask& mask = masks_[card];
      for (std::size_t word = 0; word < mask.size(); ++word) {
        for (std::uint64_t left = mask[word]; left != 0; left &= left - 1) {
          const int bit = std::countr_zero(left);
          if (!visit(Slot{base_ + card * kCard + (word * 64 + bit) * kSlot})) mask[word] ^= std::uint64_t{1} << bit;
        }
      }
      dirty_[card] = mask != Mask{} ? 1 : 0;
    }
  }

  template <class Visit>
  void for_each(Visit&& visit) {
    filter([&](Slot slot) { return visit(slot), true; });
  }

  // For memory that has been freed.
  void forget(const std::byte* start, const std::byte* end);
  void clear();

 private:
  static constexpr std::size_t kCard = 512;
  static constexpr std::size_t kSlot = 4;
  using Mask = std::array<std::uint64_t, kCard / kSlot / 64>;
  struct Position {
    std::size_t card;
    std::size_t word;
    std::uint64_t bit;
  };

  Position position_of(const std::byte* address) const {
    const std::size_t offset = address - base_;
    const std::size_t index = offset % kCard / kSlot;
    return {offset / kCard, index / 64, std::uint64_t{1} << index % 64};
  }
  void cover(std::size_t card);
  std::size_t next_dirty(std::size_t card, std::size_t end = SIZE_MAX) const;

  std::byte* base_;
  GcVector<std::uint8_t> dirty_;
  GcVector<Mask> masks_;
};

}  // namespace nmt::heap
