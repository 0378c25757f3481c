#include "heap/roots/root_table.h"

#include <algorithm>

namespace nmt::heap {

std::span<Object*> RootTable::entries_of(std::size_t first_card, std::size_t past_card) {
  return entries().first(std::min(past_card * kCardEntries, entries_.size())).subspan(first_card * kCardEntries);
}

GcVector<std::span<Object*>> RootTable::dirty_runs() {
  GcVector<std::span<Object*>> runs;
  for (auto past = dirty_.begin();;) {
    const auto first = std::find(past, dirty_.end(), Card::dirty);
    if (first == dirty_.end()) return runs;
    past = std::find(first, dirty_.end(), Card::clean);
    runs.push_back(entries_of(first - dirty_.begin(), past - dirty_.begin()));
  }
}

void RootTable::clean(const void* young_end) {
  const auto is_young = [&](const Object* object) { return object != nullptr && object < young_end; };
  for (std::size_t card = 0; card < dirty_.size(); ++card) {
    if (dirty_[card] == Card::dirty && std::ranges::none_of(entries_of(card, card + 1), is_young)) {
      dirty_[card] = Card::clean;
    }
  }
}

Handle HandlePool::add(Object* object) {
  if (free_.empty()) free_.push_back(static_cast<Handle>(table.extend(1)));
  const Handle handle = free_.back();
  free_.pop_back();
  set(handle, object);
  return handle;
}

void HandlePool::remove(Handle handle) {
  table.entries()[static_cast<std::size_t>(handle)] = nullptr;
  free_.push_back(handle);
}

}  // namespace nmt::heap
