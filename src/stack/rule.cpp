#include "stack/rule.h"

#include <cstring>

#include "base/tables.h"

namespace nmt::stack {

void RuleTable::add(const Rule& rule) noexcept {
  if ((slots_ == nullptr || count_ > slots_->mask / 2) && !grow()) return;
  Rule& place = slots_->place_of(rule.key);
  // Readers may be probing this slot, so its key is touched only by the publishing store.
  constexpr std::size_t kKeySize = sizeof rule.key;
  std::memcpy(reinterpret_cast<char*>(&place) + kKeySize, reinterpret_cast<const char*>(&rule) + kKeySize,
              sizeof rule - kKeySize);
  shared::store(place.key, rule.key);
  ++count_;
}

// Readers may still be in the old table, so it stays. All of them together are smaller than the newest.
bool RuleTable::grow() noexcept {
  const std::uint32_t old_size = slots_ != nullptr ? slots_->mask + 1 : 0;
  const std::uint32_t size = old_size != 0 ? old_size * 4 : 64;
  auto* const slots = tables::allocate_array<Slots>(1);
  if (slots == nullptr) return false;
  *slots = {tables::allocate_array<Rule>(size), size - 1};
  if (slots->rules == nullptr) {
    tables::release(slots, sizeof(Slots));
    return false;
  }
  for (std::uint32_t i = 0; i < old_size; ++i) {
    if (const Rule& rule = slots_->rules[i]; rule.key != 0) slots->place_of(rule.key) = rule;
  }
  shared::store(slots_, slots);
  return true;
}

}  // namespace nmt::stack
