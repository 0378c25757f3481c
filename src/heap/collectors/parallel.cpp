#include "heap/collectors/parallel.h"

#include "heap/collectors/reasons.h"
#include "heap/phases/dead_wood.h"
#include "heap/vm_error.h"

namespace nmt::heap {
namespace {

constexpr unsigned kDetours = 63;
constexpr std::size_t kInitialTenuringThreshold = 7;
constexpr std::size_t kFirstMaximumCompaction = 3;
constexpr std::size_t kMaximumCompactionInterval = 20;

}  // namespace

ParallelCollector::ParallelCollector(const CollectorContext& context) : Collector(context) {
  if (!flags_.adaptive_size_policy) return;
  adaptive_.emplace(flags_, sizes_, heap_);
  const auto initial = static_cast<unsigned>(flags_.initial_tenuring_threshold.value_or(kInitialTenuringThreshold));
  tenuring_threshold_ = std::min(tenuring_threshold_, initial);
}

std::byte* ParallelCollector::allocate(std::size_t size) {
  if (std::byte* memory = allocate_without_collecting(size)) return memory;
  std::byte* const memory = allocate_after_collecting(size);
  if (adaptive_ && adaptive_->overhead_limit_is_exceeded()) {
    throw VmError(Outcome::gc_overhead,
                  "Five full collections in a row each left less than 2% of eden and of old free, so the program did "
                  "little but collect. Live data has outgrown the heap: find what holds it, or raise -Xmx.");
  }
  return memory;
}

std::byte* ParallelCollector::allocate_in_old(std::size_t size) {
  std::byte* const memory = heap_.old().allocate_or_expand(size);
  // HotSpot 8 samples words here, and later adds them to bytes.
  if (memory != nullptr) pretenured_.sample(size / sizeof(std::uint64_t));
  return memory;
}

std::byte* ParallelCollector::allocate_without_collecting(std::size_t size) {
  if (std::byte* memory = heap_.eden().allocate(size)) return memory;
  if (belongs_in_eden(size)) {
    if (detours_left_ == 0) return nullptr;
    --detours_left_;
  }
  return allocate_in_old(size);
}

std::byte* ParallelCollector::allocate_after_collecting(std::size_t size) {
  const std::string why = try_young(Cause::allocation_failure);
  if (!why.empty()) {
    collect_fully({Cause::ergonomics, why, adaptive_ && adaptive_->overhead_limit_is_near()});
  } else if (size > heap_.eden().free()) {
    collect({Cause::allocation_failure, reason::no_room_for(heap_.old(), size)});
  }
  if (std::byte* memory = heap_.eden().allocate(size)) {
    detours_left_ = 0;
    return memory;
  }
  if (detours_left_ == 0 && belongs_in_eden(size)) detours_left_ = kDetours;
  if (std::byte* memory = allocate_in_old(size)) return memory;

  collect({Cause::allocation_failure, reason::last_try(size), true});
  std::byte* const memory = heap_.eden().allocate(size);
  return memory != nullptr ? memory : allocate_in_old(size);
}

void ParallelCollector::collect(const Request& request) {
  if (flags_.scavenge_before_full) try_young(request.cause);
  collect_fully(request);
}

std::string ParallelCollector::try_young(Cause cause) {
  // Unlike Serial, it does not count on the part of old that is not committed yet.
  OldGeneration& old = heap_.old();
  const std::size_t forecast = std::min(promoted_.padded(), heap_.young_used());
  if (!heap_.to().empty() || forecast >= old.free()) return reason::no_guarantee(old.free(), forecast);

  YoungPart young = collect_young(CopyStyle::buffered);
  promotion_failed_ = young.scavenge.failed();
  if (!promotion_failed_) {
    promoted_.sample(young.promoted() + pretenured_.padded());
    if (adaptive_ && cause != Cause::system_gc) {
      young.tenuring_threshold = tenuring_threshold_ = adaptive_->after_young(young);
      young.after = host_.occupancy();
    }
  }
  host_.report({.cause = cause, .young = young});
  if (promotion_failed_) return reason::promotion_failed(old, young.scavenge.refused_size);
  return promoted_.padded() > old.free() ? reason::next_promotion_may_fail(old.free(), promoted_.padded()) : "";
}

void ParallelCollector::collect_fully(const Request& request) {
  Workers alone{1};
  FullPart full = flags_.collector() == CollectorKind::parallel_old
                      ? collect_all(request, regional_slide(request.last_resort || request.cause == Cause::system_gc),
                                    world_.workers)
                      : collect_all(request, lazy_slide(request.last_resort), alone);
  full.promotion_failed = std::exchange(promotion_failed_, false);
  if (adaptive_) {
    adaptive_->after_full(request.cause, promoted_.padded());
    full.after = host_.occupancy();
  }
  host_.report({.cause = request.cause, .full = full});
}

SlideRules ParallelCollector::regional_slide(bool must_compact) {
  const auto start = [this, must_compact](const Extents& live, std::size_t young_bytes) {
    const Space& old = heap_.old().space;
    const std::size_t number = full_collections_ + 1;
    const std::size_t old_bytes = total_size(live);
    const bool maximum = must_compact || old_bytes + young_bytes > old.capacity() ||
                         number == kFirstMaximumCompaction ||
                         number - last_maximum_compaction_ > kMaximumCompactionInterval;
    if (maximum) last_maximum_compaction_ = number;
    return past_dense_prefix(old, live, maximum);
  };
  return {start, true};
}

}  // namespace nmt::heap
