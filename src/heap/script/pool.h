#pragma once

#include "heap/runtime/vm.h"
#include "heap/script/script.h"

namespace nmt::heap {

// Where a script keeps objects: a ring of static roots or of JNI handles, or an ArrayList in the heap.
class Pool {
 public:
  Pool(Vm& vm, PoolKind kind, std::size_t slots);

  void add(Object* object) {
    if (kind_ == PoolKind::list) return append(object);
    table_->set(first_ + next_, object);
    if (++next_ == slots_) {
      next_ = 0;
      ++laps_;
    }
  }
  bool may_allocate() const { return kind_ == PoolKind::list; }
  void clear();
  void drop_oldest(std::size_t count);

  std::size_t size() const { return laps_ != 0 ? slots_ : next_; }
  Object* at(std::size_t index) const;
  Object* newest() const { return size() == 0 ? nullptr : at((next_ == 0 ? slots_ : next_) - 1); }

 private:
  void append(Object* object);

  Vm* vm_;
  PoolKind kind_;
  RootTable* table_;
  std::size_t first_;
  std::size_t slots_;
  std::size_t next_ = 0;
  std::size_t laps_ = 0;
  std::size_t dropped_ = 0;  // of all that was ever added, the first so many are gone
};

}  // namespace nmt::heap
