// One thread's memory of its walks, so that a stack seen before is recognised without unwinding.
//
// A walk is a function of the caller and of the words that it reads. The memo keeps those words as a list of checks,
// whose loads do not depend on each other. A check is reached only if all before it passed, so its slot is truly the
// one that a walk would read next: a hit is exact. Where a check fails, the word found there leads to another list.
//
//   (frame, return address) -> check, check, check: answer
//                                       |
//                          (this check, other word) -> check: answer
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "stack/walker.h"

namespace nmt::stack {

class Memo {
 public:
  // Anything but zero.
  using Answer = std::uint32_t;

  struct Key {
    std::uintptr_t place;
    std::uintptr_t word;
    bool operator==(const Key&) const = default;
  };
  // Where a walk starts. `context` is whatever else the answer depends on. With `place_mask` zero the key holds at
  // any depth of any stack, which suits walks whose reads are relative.
  Key key_of(const Caller& caller, std::uintptr_t place_mask, std::uint8_t context) const noexcept {
    const std::uintptr_t place = reinterpret_cast<std::uintptr_t>(caller.frame) & place_mask;
    return {place, caller.pc() | std::uintptr_t{context} << 56 | shared::load(stale_, __ATOMIC_RELAXED)};
  }

  // Zero when the stack is new.
  [[gnu::always_inline]] Answer find(const Caller& caller, Key key) const noexcept {
    if (const Start& start = start_of(caller); start.word == key.word && start.answer != 0) return start.answer;
    for (const List* list = find_list(key, spread_of(caller, key)); list != nullptr; list = find_list(key, 0)) {
      const auto failure = first_failure(caller, *list);
      if (!failure) [[likely]] {
        if (list->answer == 0) __builtin_unreachable();
        return list->answer;
      }
      key = *failure;
    }
    return 0;
  }

  // False if the memory for it cannot be had.
  bool start() noexcept;

  // Call before the walk whose result is to be remembered.
  void refresh() noexcept;
  void remember(const Caller& caller, Key key, std::span<const Reads::Check> checks, Answer answer) noexcept;

  // Any thread may call this, as when a library has gone.
  void invalidate() noexcept { shared::store(stale_, std::uintptr_t{1} << 55); }

 private:
  static constexpr std::size_t kStarts = 128;

  // What all walks from one return address have in common. The first address that comes to an entry keeps it.
  struct Start {
    std::uintptr_t word;
    Answer answer;  // of walks that read nothing, at any place
    std::uint16_t first_slot;
  };

  // A list's last group is filled up with checks that pass, so that there are few lengths for the processor to guess.
  struct Group {
    static constexpr std::size_t kSize = 4;
    std::array<std::uint16_t, kSize> slots;
    std::array<std::uintptr_t, kSize> words;
  };

  // An entry of the hash table. With the answer here, the processor can run on while the checks are being fetched.
  struct List {
    Key key;  // its word is zero in a free entry
    const Group* groups;
    std::uint32_t bytes;
    Answer answer;
  };

  static Key branch_key(const std::uintptr_t& expected, std::uintptr_t found) noexcept {
    return {found, reinterpret_cast<std::uintptr_t>(&expected)};
  }
  static std::size_t start_index(const Caller& caller) noexcept { return caller.pc() / sizeof(Start) % kStarts; }
  const Start& start_of(const Caller& caller) const noexcept { return starts_[start_index(caller)]; }

  // Most programs allocate through a few wrappers, so the return address alone would put all stacks of one depth on
  // one trail of lists. The first word that a walk reads spreads them.
  [[gnu::always_inline]] std::uintptr_t spread_of(const Caller& caller, Key key) const noexcept {
    const Start& start = start_of(caller);
    return start.word == key.word ? caller.frame[start.first_slot] : 0;
  }
  static std::size_t hash_of(Key key, std::uintptr_t spread) noexcept {
    return ((key.place << 11) + key.word + spread) * 0x61c88647 >> 21;
  }
  List& entry_at(std::size_t hash) const noexcept { return *reinterpret_cast<List*>(memory_ + (hash & table_mask_)); }
  [[gnu::always_inline]] const List* find_list(Key key, std::uintptr_t spread) const noexcept {
    for (std::size_t hash = hash_of(key, spread);; hash += sizeof(List)) {
      const List& list = entry_at(hash);
      if (list.key == key) [[likely]]
        return &list;
      if (list.key.word == 0) return nullptr;
    }
  }
  // The key of the list that goes on from there.
  [[gnu::always_inline]] static std::optional<Key> first_failure(const Caller& caller, const List& list) noexcept {
    const auto* const end =
        reinterpret_cast<const Group*>(reinterpret_cast<const std::byte*>(list.groups) + list.bytes);
    for (const Group* group = list.groups; group != end; ++group) {
#pragma GCC unroll 4
      for (std::size_t index = 0; index < Group::kSize; ++index) {
        if (const std::uintptr_t found = caller.frame[group->slots[index]]; found != group->words[index]) [[unlikely]]
          return branch_key(group->words[index], found);
      }
    }
    return std::nullopt;
  }

  bool restart(std::size_t size) noexcept;

  // One piece of memory: the table, then the groups. When either is full it grows, up to a bound, and starts afresh.
  std::byte* memory_;
  std::size_t table_mask_;
  std::uintptr_t stale_;
  std::uint32_t size_;
  std::uint32_t used_;
  std::uint32_t lists_left_;
  std::array<Start, kStarts> starts_;
};

}  // namespace nmt::stack
