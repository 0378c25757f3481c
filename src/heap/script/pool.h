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
      has_wrapped_ = true;
    }
  }
  void clear();

  std::size_t size() const { return has_wrapped_ ? slots_ : next_; }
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
  bool has_wrapped_ = false;
};

}  // namespace nmt::heap
