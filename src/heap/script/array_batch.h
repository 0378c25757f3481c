#pragma once

#include <array>
#include <span>

#include "heap/runtime/vm.h"

namespace nmt::heap {

// Makes byte arrays, and writes their headers a batch at a time. Nearly every header is on a cache line of its own, and
// prefetches of those overlap, whereas stores would wait for each other.
class ArrayBatch {
 public:
  explicit ArrayBatch(Vm& vm) : vm_(vm), klass_(*vm.classes().known().bytes) {}

  // Until `finish`, the array may be referred to but not read, and nothing else may allocate.
  Object* make(std::size_t length) {
    std::byte* const memory = vm_.allocate_in_tlab(ObjectModel::size_of(klass_.layout, length));
    if (memory == nullptr) [[unlikely]] {
      finish();
      return vm_.make(klass_, length);
    }
    __builtin_prefetch(memory, 1);
    pending_[count_++] = {memory, static_cast<std::uint32_t>(length)};
    if (count_ == pending_.size()) finish();
    return object_at(memory);
  }

  void finish() {
    const ObjectModel model = vm_.model();
    for (const auto [memory, length] : std::span{pending_}.first(std::exchange(count_, 0)))
      model.initialise(memory, klass_, length);
  }

 private:
  struct Pending {
    std::byte* memory;
    std::uint32_t length;
  };

  Vm& vm_;
  const Klass& klass_;
  std::array<Pending, 64> pending_{};
  std::size_t count_ = 0;
};

}  // namespace nmt::heap
