#pragma once

#include <cstdint>
#include <span>

#include "heap/memory/tracked.h"
#include "heap/object/object.h"

namespace nmt::heap {

// References from outside the heap. Like an array in the old generation, it has cards, so that a young collection
// reads only the parts that may lead into the young generation.
class RootTable {
 public:
  // Adds null entries, and returns the index of the first.
  std::size_t extend(std::size_t count) {
    entries_.resize(entries_.size() + count);
    dirty_.resize((entries_.size() + kCardEntries - 1) / kCardEntries);
    return entries_.size() - count;
  }

  Object* get(std::size_t index) const { return entries_[index]; }
  void set(std::size_t index, Object* object) {
    entries_[index] = object;
    dirty_[index / kCardEntries] = Card::dirty;
  }

  // A collector writes through these. It never makes an old object young, so the cards stay right.
  std::span<Object*> entries() { return entries_; }
  // Stretches of neighbouring dirty cards, in order.
  GcVector<std::span<Object*>> dirty_runs();

  // Cleans the cards that hold nothing below `young_end`.
  void clean(const void* young_end);

 private:
  static constexpr std::size_t kCardEntries = 128;
  enum class Card : bool { clean, dirty };

  std::span<Object*> entries_of(std::size_t first_card, std::size_t past_card);

  GcVector<Object*> entries_;
  GcVector<Card> dirty_;
};

enum class Handle : std::uint32_t {};

// Entries that come and go. Who holds a handle never sees the object move.
class HandlePool {
 public:
  Handle add(Object* object);
  void remove(Handle handle);
  Object* get(Handle handle) const { return table.get(static_cast<std::size_t>(handle)); }
  void set(Handle handle, Object* object) { table.set(static_cast<std::size_t>(handle), object); }

  RootTable table;

 private:
  GcVector<Handle> free_;
};

// Handles that keep nothing alive. A collection empties those whose objects died, and lists them for the owner.
class WeakPool : public HandlePool {
 public:
  // `entry` is one of table.entries().
  void clear_entry(Object*& entry) {
    entry = nullptr;
    cleared_.push_back(static_cast<Handle>(&entry - table.entries().data()));
  }

  // Calls `notify` with each handle that was emptied, and then frees it.
  template <class Notify>
  void drain(Notify&& notify) {
    for (const Handle handle : cleared_) {
      notify(handle);
      remove(handle);
    }
    cleared_.clear();
  }

 private:
  GcVector<Handle> cleared_;
};

// What an owner knows about each of its handles.
template <class T>
class ByHandle {
 public:
  T& operator[](Handle handle) {
    const auto index = static_cast<std::size_t>(handle);
    if (index >= values_.size()) values_.resize(index + 1);
    return values_[index];
  }

 private:
  GcVector<T> values_;
};

}  // namespace nmt::heap
