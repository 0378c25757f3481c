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

#include "stack/walker.h"

namespace nmt::stack {

class Memo {
 public:
  // Anything but zero.
  using Answer = std::uint32_t;

  // Whatever else than the stack an answer depends on, in the top byte.
  using Context = std::uintptr_t;
  // Caller::frame.
  using Words = const std::uintptr_t*;

  // Zero when the stack is new. With `place_mask` zero an answer holds at any depth of any stack, which suits walks
  // whose reads are relative.
  [[gnu::always_inline]] Answer find(Words frame, const std::uintptr_t& place_mask, Context context) noexcept {
    const std::uintptr_t word = first_word(frame, context);
    const Start& start = start_of(frame);
    if (start.word == word && start.answer != 0) return sure(start.answer);
    Key key{reinterpret_cast<std::uintptr_t>(frame) & place_mask, word};
    for (std::size_t hash = hash_of(key, spread_of(frame, key));; hash = hash_of(key, 0)) {
      List* const list = find_list(key, hash);
      if (list == nullptr) return 0;
      if (passes(frame, *list, key)) [[likely]] {
        if (previous_ != nullptr) fetch_ahead(*list);
        return sure(list->answer);
      }
    }
  }

  // False if the memory for it cannot be had.
  bool start() noexcept;

  // Call before the walk whose result is to be remembered.
  void refresh() noexcept;
  void remember(Words frame, std::uintptr_t place_mask, Context context, std::span<const Reads::Check> checks,
                Answer answer) noexcept;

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

  struct Key {
    std::uintptr_t place;
    std::uintptr_t word;
    bool operator==(const Key&) const = default;
  };

  // An entry of the hash table. With the answer here, the processor can run on while the checks are being fetched.
  struct List {
    Key key;               // its word is zero in a free entry
    std::uint32_t groups;  // where they start in the memory
    Answer answer;
    std::uint16_t bytes;
    // The list that gave the next answer, last time.
    std::uint16_t next_entry;
    std::uint32_t next_groups;
  };

  [[gnu::always_inline]] static Answer sure(Answer answer) noexcept {
    if (answer == 0) __builtin_unreachable();
    return answer;
  }
  std::uintptr_t first_word(Words frame, Context context) const noexcept {
    return frame[1] | context | shared::load(stale_, __ATOMIC_RELAXED);
  }
  static Key branch_key(const std::uintptr_t& expected, std::uintptr_t found) noexcept {
    return {found, reinterpret_cast<std::uintptr_t>(&expected)};
  }
  Start& start_of(Words frame) noexcept { return starts_[frame[1] / sizeof(Start) % kStarts]; }

  // Most programs allocate through a few wrappers, so the return address alone would put all stacks of one depth on
  // one trail of lists. The first word that a walk reads spreads them.
  [[gnu::always_inline]] std::uintptr_t spread_of(Words frame, Key key) noexcept {
    const Start& start = start_of(frame);
    return start.word == key.word ? frame[start.first_slot] : 0;
  }
  static std::size_t hash_of(Key key, std::uintptr_t spread) noexcept {
    return ((key.place << 11) + key.word + spread) * 0x61c88647 >> 21;
  }
  template <class T>
  T* at(std::size_t offset) const noexcept {
    return reinterpret_cast<T*>(memory_ + offset);
  }
  List& entry_at(std::size_t hash) const noexcept { return *at<List>(hash & table_mask_); }
  [[gnu::always_inline]] List* find_list(Key key, std::size_t hash) const noexcept {
    for (;; hash += sizeof(List)) {
      List& list = entry_at(hash);
      if (list.key == key) [[likely]]
        return &list;
      if (list.key.word == 0) return nullptr;
    }
  }
  // If not, `next` becomes the key of the list that goes on from there.
  [[gnu::always_inline]] bool passes(Words frame, const List& list, Key& next) const noexcept {
    const Group* group = at<Group>(list.groups);
    const auto* const end = reinterpret_cast<const Group*>(reinterpret_cast<const std::byte*>(group) + list.bytes);
    for (; group != end; ++group) {
#pragma GCC unroll 4
      for (std::size_t index = 0; index < Group::kSize; ++index) {
        if (const std::uintptr_t found = frame[group->slots[index]]; found != group->words[index]) [[unlikely]] {
          next = branch_key(group->words[index], found);
          return false;
        }
      }
    }
    return true;
  }

  // A program with many stacks has evicted most lists by the time that it needs them again. But it meets them in much
  // the same order each time, so the next one can load while the program runs.
  [[gnu::always_inline]] void fetch_ahead(List& list) noexcept {
    __builtin_prefetch(at<List>(0) + list.next_entry);
#pragma GCC unroll 4
    for (std::size_t line = 0; line < 4; ++line) __builtin_prefetch(at<std::byte>(list.next_groups) + line * 64);
    if (previous_ != &list) follow_previous_with(list);
  }
  [[gnu::always_inline]] void follow_previous_with(List& list) noexcept {
    previous_->next_entry = static_cast<std::uint16_t>(&list - at<List>(0));
    previous_->next_groups = list.groups;
    previous_ = &list;
  }

  bool restart(std::size_t size) noexcept;

  // One piece of memory: the table, then the groups. When either is full it grows, up to a bound, and starts afresh.
  std::byte* memory_;
  std::size_t table_mask_;
  std::uintptr_t stale_;
  List* previous_;  // null while the memo is small enough to stay in the cache
  std::uint32_t size_;
  std::uint32_t used_;
  std::uint32_t lists_left_;
  std::array<Start, kStarts> starts_;
};

}  // namespace nmt::stack
