#include "heap/spaces/heap.h"

namespace nmt::heap {
namespace {

constexpr std::size_t kHugePage = 2 * kMiB;

std::array<Space, Heap::kSpaces> lay_out_spaces(const Reservation& memory, const HeapPlan& plan) {
  const auto start = reinterpret_cast<std::uintptr_t>(memory.begin());
  std::byte* next = memory.begin() + (round_up(start + kPage, kHugePage) - start);
  const auto take = [&](std::size_t size) { return Space{std::exchange(next, next + size), size}; };
  return {take(plan.limits.eden), take(plan.limits.survivor), take(plan.limits.survivor), take(plan.limits.old),
          take(plan.perm)};
}

}  // namespace

std::size_t HeapPlan::span() const { return kPage + limits.heap() + perm; }

Heap::Heap(const HeapPlan& plan, const std::byte* class_base)
    : memory_(Category::heap, plan.span() + kHugePage),
      spaces_(lay_out_spaces(memory_, plan)),
      model_(plan.compressed_oops ? eden().bottom() - kPage : nullptr, class_base),
      old_(spaces_[3], plan.old_alignment) {}

}  // namespace nmt::heap
