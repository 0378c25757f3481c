#include "heap/script/pool.h"

namespace nmt::heap {
namespace {

constexpr std::size_t kFirstListCapacity = 10;

}  // namespace

Pool::Pool(Vm& vm, PoolKind kind, std::size_t slots)
    : vm_(&vm),
      kind_(kind),
      table_(kind == PoolKind::jni ? &vm.roots().jni.table : &vm.roots().statics),
      first_(table_->extend(slots)),
      slots_(slots) {}

void Pool::append(Object* object) {
  Object* array = table_->get(first_);
  if (array == nullptr || next_ == vm_->model().length_of(array)) {
    const Local kept{vm_->roots().frames, object};
    array = vm_->make(*vm_->classes().known().objects, std::max(next_ + next_ / 2, kFirstListCapacity));
    for (std::size_t index = 0; index < next_; ++index) vm_->store(array, index, at(index));
    table_->set(first_, array);
    object = kept.get();
  }
  vm_->store(array, next_++, object);
}

Object* Pool::at(std::size_t index) const {
  return kind_ == PoolKind::list ? vm_->load(table_->get(first_), index) : table_->get(first_ + index);
}

void Pool::clear() {
  std::ranges::fill(table_->entries().subspan(first_, std::min(size(), slots_)), nullptr);
  next_ = laps_ = dropped_ = 0;
}

void Pool::drop_oldest(std::size_t count) {
  const std::size_t added = laps_ * slots_ + next_;
  for (dropped_ = std::max(dropped_, added - size()); count != 0 && dropped_ < added; --count, ++dropped_) {
    if (kind_ == PoolKind::list) {
      vm_->store(table_->get(first_), dropped_, nullptr);
    } else {
      table_->entries()[first_ + dropped_ % slots_] = nullptr;
    }
  }
}

}  // namespace nmt::heap
