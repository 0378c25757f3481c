#include "heap/spaces/card_table.h"

#include <algorithm>

namespace nmt::heap {

void CardTable::cover(std::size_t card) {
  masks_.resize(card + 1);
  dirty_.resize(card + 1);
}

std::size_t CardTable::next_dirty(std::size_t card, std::size_t end) const {
  end = std::min(end, dirty_.size());
  const void* const found = card < end ? std::memchr(&dirty_[card], 1, end - card) : nullptr;
  return found == nullptr ? SIZE_MAX : static_cast<const std::uint8_t*>(found) - dirty_.data();
}

void CardTable::forget(const std::byte* start, const std::byte* end) {
  const std::size_t past = position_of(end).card + 1;
  for (std::size_t card = next_dirty(position_of(start).card, past); card < past; card = next_dirty(card + 1, past)) {
    const std::byte* const card_start = base_ + card * kCard;
    for (const std::byte* slot = std::max(start, card_start); slot < std::min(end, card_start + kCard); slot += kSlot) {
      const Position position = position_of(slot);
      masks_[card][position.word] &= ~position.bit;
    }
  }
}

void CardTable::clear() {
  dirty_.clear();
  masks_.clear();
}

}  // namespace nmt::heap
