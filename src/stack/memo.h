// One thread's memory of its walks, so that a stack seen before is recognised without unwinding.
//
// A walk is a function of the caller and of the words that it reads. The memo keeps those words as a list of checks,
// whose loads do not depend on each other. A check is reached only if all before it passed, so its slot is truly the
// one that a walk would read next: a hit is exact. Where a check fails, the word found there leads to another list.
//
//   (frame, return address) -> check, check, check, answer
//                                       |
//                          (this check, other word) -> check, answer
#pragma once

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
    return {place | std::uintptr_t{context} << 56 | shared::load(stale_, __ATOMIC_RELAXED), caller.pc()};
  }

  // Zero when the stack is new.
  [[gnu::always_inline]] Answer find(const Caller& caller, Key key) const noexcept {
    for (;;) {
      const List* list = list_for(key);
      if (list == nullptr) [[unlikely]]
        return 0;
      const Reads::Check* check = list->checks();
      std::uintptr_t word = 0;
#pragma GCC unroll 8
      for (; (word = caller.frame[static_cast<std::uint16_t>(*check)]) == *check >> 16; ++check) {
      }
      if (is_answer(*check)) [[likely]]
        return static_cast<Answer>(*check >> 16);
      key = {reinterpret_cast<std::uintptr_t>(check), word};
    }
  }

  // False if the memory for it cannot be had.
  bool start() noexcept;

  // Call before the walk whose result is to be remembered.
  void refresh() noexcept;
  void remember(Key key, std::span<const Reads::Check> checks, Answer answer) noexcept;

  // Any thread may call this, as when a library has gone.
  void invalidate() noexcept { shared::store(stale_, std::uintptr_t{1} << 55); }

 private:
  struct List {
    Key key;
    const List* next;  // in its bucket
    const Reads::Check* checks() const noexcept { return reinterpret_cast<const Reads::Check*>(this + 1); }
  };

  // An answer is a check that cannot pass: on the return address, which no other check looks at.
  static constexpr bool is_answer(Reads::Check check) noexcept { return static_cast<std::uint16_t>(check) == 1; }

  const List*& bucket_of(Key key) const noexcept {
    return buckets_[(key.place * 31 + key.word) * 0x9e3779b97f4a7c15 >> shift_];
  }
  [[gnu::always_inline]] const List* list_for(Key key) const noexcept {
    const List* list = bucket_of(key);
    while (list != nullptr && list->key != key) [[unlikely]] list = list->next;
    return list;
  }

  bool restart(std::size_t size) noexcept;

  // One piece of memory: the buckets, then the lists. When it is full it doubles, up to a bound, and starts afresh.
  const List** buckets_;
  std::uint64_t shift_;
  std::uintptr_t stale_;
  std::size_t size_;
  std::size_t used_;
};

}  // namespace nmt::stack
