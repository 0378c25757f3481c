#include "heap/collectors/adaptive_sizing.h"

namespace nmt::heap {
namespace {

constexpr std::size_t kHeapFreeLimitPercent = 2;

}  // namespace

bool AdaptiveSizing::moves_survivors(const JvmFlags& flags, const HeapSizes& sizes) {
  const bool is_reachable = !sizes.compressed_oops || sizes.maximum.heap() + sizes.maximum.young() < 32 * kGiB;
  return flags.is_parallel() && flags.adaptive_size_policy && is_reachable;
}

std::size_t AdaptiveSizing::largest_survivor(const JvmFlags& flags, const HeapSizes& sizes) {
  if (!moves_survivors(flags, sizes)) return sizes.maximum.survivor;
  const std::size_t share = sizes.maximum.young() / (flags.survivor_ratio.value_or(1) + 2);
  return std::max<std::size_t>(round_down(share, space_alignment(flags)), sizes.maximum.survivor);
}

unsigned AdaptiveSizing::after_young(const YoungPart& young) {
  futile_collections_ = 0;
  survived_.sample(young.after.survivor + (young.scavenge.overflowed ? young.promoted() : 0));
  const std::size_t step = space_alignment(flags_);
  const std::size_t wanted = round_up(std::max(survived_.padded(), step), step);
  const std::size_t largest = largest_survivor(flags_, sizes_);

  // Only the empty survivor space can change. Eden gives up its room first, so that no ceiling sees both.
  const std::size_t survivor = std::min(wanted, largest);
  const std::size_t left = sizes_.maximum.young() - heap_.from().capacity() - survivor;
  const std::size_t eden = std::min(2 * heap_.eden().capacity(), left);
  if (eden < heap_.eden().capacity()) heap_.eden().resize(eden);
  heap_.to().resize(survivor);
  heap_.eden().resize(eden);
  return young.tenuring_threshold - (wanted > largest && young.tenuring_threshold > 1 ? 1 : 0);
}

void AdaptiveSizing::after_full(Cause cause, std::size_t promotion_forecast) {
  if (cause == Cause::system_gc) return;
  OldGeneration& old = heap_.old();
  const std::size_t wanted = old.used() + std::max(old.used(), promotion_forecast + heap_.young_used());
  if (wanted > old.capacity()) old.expand(wanted - old.capacity());

  const auto is_tight = [](std::size_t free, std::size_t size) { return free * 100 < size * kHeapFreeLimitPercent; };
  const bool is_futile =
      is_tight(old.room(), sizes_.maximum.old) && is_tight(heap_.eden().free(), heap_.eden().capacity());
  futile_collections_ = is_futile && flags_.gc_overhead_limit ? futile_collections_ + 1 : 0;
}

}  // namespace nmt::heap
