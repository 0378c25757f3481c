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
#include <bit>
#include <cstdint>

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
    if (const Start& start = starts_[start_index(caller)]; start.word == key.word && start.answer != 0)
      return start.answer;
    for (const Link* link = link_for(key, spread_of(caller, key)); link->is_set(); link = link_for(key, 0)) {
      const Reads::Check* const failed = first_failure(caller, *link);
      if (failed == nullptr) [[likely]]
        return link->answer;
      key = {reinterpret_cast<std::uintptr_t>(failed), word_at(caller, shared::load(*failed, __ATOMIC_RELAXED))};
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
  // Lists are filled up with checks that pass, so that there are few lengths for the processor to guess.
  static constexpr std::size_t kGroup = 4;
  static constexpr std::size_t kPlaceUnit = 16;
  static constexpr std::size_t kStarts = 128;

  // What all walks from one return address have in common. The first address that comes to an entry keeps it.
  struct Start {
    std::uintptr_t word;
    Answer answer;  // of walks that read nothing, at any place
    std::uint16_t first_slot;
  };

  // With the answer and the length here, the processor can run on while a list's checks are still being fetched.
  struct Link {
    Answer answer;
    std::uint16_t place;
    std::uint16_t length;
    bool is_set() const noexcept { return place != 0; }
  };
  struct List {
    Key key;
    Link next;  // in its bucket
    const Reads::Check* checks() const noexcept { return reinterpret_cast<const Reads::Check*>(this + 1); }
  };

  static std::uintptr_t word_at(const Caller& caller, Reads::Check check) noexcept {
    return caller.frame[static_cast<std::uint16_t>(check)];
  }
  static std::size_t start_index(const Caller& caller) noexcept { return (caller.pc() ^ caller.pc() >> 7) % kStarts; }

  // Most programs allocate through a few wrappers, so the return address alone would put all stacks of one depth on
  // one trail of lists. The first word that a walk reads spreads them.
  [[gnu::always_inline]] std::uintptr_t spread_of(const Caller& caller, Key key) const noexcept {
    const Start& start = starts_[start_index(caller)];
    return start.word == key.word ? caller.frame[start.first_slot] : 0;
  }
  Link& bucket_of(Key key, std::uintptr_t spread) const noexcept {
    return buckets_[(std::rotl(key.place, 20) + key.word * 3 + spread) * 0x9e3779b97f4a7c15 >> shift_];
  }
  const List& list_of(const Link& link) const noexcept {
    return *reinterpret_cast<const List*>(reinterpret_cast<const std::byte*>(buckets_) + link.place * kPlaceUnit);
  }
  [[gnu::always_inline]] const Link* link_for(Key key, std::uintptr_t spread) const noexcept {
    const Link* link = &bucket_of(key, spread);
    while (link->is_set() && list_of(*link).key != key) [[unlikely]] link = &list_of(*link).next;
    return link;
  }
  [[gnu::always_inline]] const Reads::Check* first_failure(const Caller& caller, const Link& link) const noexcept {
    const Reads::Check* group = list_of(link).checks();
    for (const Reads::Check* const end = group + link.length; group != end; group += kGroup) {
#pragma GCC unroll 4
      for (std::size_t index = 0; index < kGroup; ++index) {
        if (word_at(caller, group[index]) != group[index] >> 16) [[unlikely]]
          return group + index;
      }
    }
    return nullptr;
  }

  bool restart(std::size_t size) noexcept;

  // One piece of memory: the buckets, then the lists. When it is full it doubles, up to a bound, and starts afresh.
  Link* buckets_;
  std::uint64_t shift_;
  std::uintptr_t stale_;
  std::size_t size_;
  std::size_t used_;
  std::array<Start, kStarts> starts_;
};

}  // namespace nmt::stack
