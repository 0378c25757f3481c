#include "heap/collectors/serial.h"

#include "heap/collectors/reasons.h"

namespace nmt::heap {
namespace {

constexpr std::size_t kOldCountsAsFull = 10000;
constexpr std::size_t kYoungPerThread = 5320;

}  // namespace

SerialCollector::SerialCollector(const CollectorContext& context, unsigned forecast_weight)
    : Collector(context),
      headroom_({flags_.min_heap_free_ratio, flags_.max_heap_free_ratio, sizes_.initial.old}),
      promoted_(forecast_weight) {}

std::byte* SerialCollector::allocate(std::size_t size) {
  if (std::byte* memory = try_allocate(size, size > heap_.eden().capacity() || young_is_stuck_)) return memory;
  if (young_is_stuck_) {
    collect_fully({}, {Cause::allocation_failure, reason::young_still_full(size)});
  } else {
    collect_for(size, Cause::allocation_failure);
  }
  if (std::byte* memory = try_allocate(size, true)) return memory;
  if (std::byte* memory = heap_.old().expand_and_allocate(size)) return memory;
  collect_fully({}, {Cause::allocation_failure, reason::last_try(size), true}, true);
  return try_allocate(size, true);
}

void SerialCollector::collect(const Request& request) { collect_fully({.cause = request.cause}, request); }

bool SerialCollector::is_pretenured(std::size_t size) const {
  return flags_.pretenure_threshold != 0 && size >= flags_.pretenure_threshold;
}

std::byte* SerialCollector::try_allocate(std::size_t size, bool may_use_old) {
  if (!is_pretenured(size)) {
    std::byte* memory = heap_.eden().allocate(size);
    if (memory == nullptr && may_use_survivor_) memory = heap_.from().allocate(size);
    if (memory != nullptr || !may_use_old) return memory;
  }
  return heap_.old().allocate(size);
}

void SerialCollector::collect_for(std::size_t size, Cause cause) {
  Pause pause{.cause = cause};
  if (is_pretenured(size)) return collect_fully(pause, {cause, reason::no_room_for(heap_.old(), size)});

  const std::size_t forecast = promotion_forecast();
  const YoungPart& young = pause.young.emplace(try_young());
  std::string why;
  if (young.skipped) {
    why = reason::no_guarantee(heap_.old().room(), forecast);
  } else if (young.scavenge.failed()) {
    why = reason::promotion_failed(heap_.old(), young.scavenge.refused_size);
  } else {
    why = size > heap_.eden().free() ? reason::no_room_for(heap_.old(), size) : old_needs_collecting(young);
  }
  if (!why.empty()) return collect_fully(pause, {cause, why});
  finish(pause);
}

std::size_t SerialCollector::promotion_forecast() { return std::min(promoted_.padded(), heap_.young_used()); }

bool SerialCollector::promotion_is_safe() { return heap_.to().empty() && heap_.old().room() >= promotion_forecast(); }

YoungPart SerialCollector::try_young() {
  YoungPart young = promotion_is_safe() ? collect_young(CopyStyle::breadth_first)
                                        : YoungPart{host_.occupancy(), host_.occupancy(), {}, true};
  promoted_.sample(young.promoted());
  young_is_stuck_ = !young.succeeded();
  if (young.succeeded()) young.tenuring_threshold = tenuring_threshold_ = next_tenuring_threshold(young.scavenge.ages);
  return young;
}

unsigned SerialCollector::next_tenuring_threshold(const AgeTable& ages) {
  const std::size_t target = heap_.from().capacity() * flags_.target_survivor_ratio / 100;
  const unsigned most = max_tenuring_threshold(flags_);
  std::size_t total = 0;
  for (unsigned age = 1; age < most; ++age) {
    total += ages[age];
    if (total > target) return age;
  }
  return most;
}

std::string SerialCollector::old_needs_collecting(const YoungPart& young) {
  const std::size_t capacity_before = young.before.committed.old;
  if (heap_.old().capacity() > capacity_before) return reason::old_expanded(capacity_before, heap_.old().capacity());
  return heap_.old().free() < kOldCountsAsFull ? reason::old_is_full() : "";
}

FullPart SerialCollector::compact(const Request& request, bool before_failing) {
  return collect_all(request, lazy_slide(before_failing), world_.workers);
}

void SerialCollector::collect_fully(Pause pause, const Request& request, bool before_failing) {
  const std::size_t capacity_before = pause.young ? pause.young->before.committed.old : heap_.old().capacity();
  pause.full = compact(request, before_failing);
  pause.full->promotion_failed = pause.young && pause.young->scavenge.failed();
  resize_old(capacity_before);
  finish(pause);
}

void SerialCollector::finish(Pause& pause) {
  resize_young();
  if (pause.full) young_is_stuck_ = may_use_survivor_ = !promotion_is_safe() && !heap_.eden().empty();
  host_.report(pause);
  after_pause(pause);
}

void SerialCollector::resize_old(std::size_t capacity_before) {
  OldGeneration& old = heap_.old();
  const std::size_t least = headroom_.least_for(old.used());
  std::size_t excess = headroom_.shrink_step(old.used(), old.capacity());
  if (old.capacity() < least) {
    if (least - old.capacity() >= old.smallest_resize()) old.expand(least - old.capacity());
    return;
  }
  // What old grew by for this pause's promotions goes back at once.
  excess = std::max(excess, old.capacity() - std::clamp(capacity_before, least, old.capacity()));
  if (excess >= old.smallest_resize()) old.shrink(excess);
}

void SerialCollector::resize_young() {
  if (!heap_.from().empty() || !heap_.to().empty()) return;
  const std::size_t beside_old = heap_.old().capacity() / new_ratio(flags_) + kYoungPerThread;
  const std::size_t size = std::clamp<std::size_t>(round_up(beside_old, space_alignment(flags_)),
                                                   sizes_.initial.young(), sizes_.maximum.young());
  if (size < heap_.geometry().young() && !heap_.eden().empty()) return;
  const Geometry wanted = split_young(flags_, size, 0);
  if (!heap_.eden().resize(wanted.eden)) return;
  heap_.from().resize(wanted.survivor);
  heap_.to().resize(wanted.survivor);
}

}  // namespace nmt::heap
