#include "heap/flags/geometry.h"

#include <unistd.h>

#include <algorithm>

#include "base/sizes.h"

namespace nmt::heap {
namespace {

// HotSpot's defaults date from 32-bit days, and are 30% larger on 64 bits.
constexpr std::size_t scaled(std::size_t size) { return round_down(size * 13 / 10, 8); }

constexpr std::size_t kHeapAlignment = 2 * kMiB;
constexpr std::size_t kDefaultYoung = scaled(kMiB);
constexpr std::size_t kDefaultOld = scaled(4 * kMiB);
constexpr std::size_t kSmallHeap = scaled(96 * kMiB);
constexpr std::size_t kCmsYoungPerWorker = scaled(64 * kMiB);
constexpr std::size_t kCompressedReach = 32 * kGiB - kHeapAlignment;
constexpr std::size_t kDefaultMaxRam = 128 * kGiB;

struct Range {
  std::size_t initial;
  std::size_t maximum;
};

std::size_t percent_of(std::size_t size, double percentage) {
  return static_cast<std::size_t>(static_cast<double>(size) * percentage / 100);
}

std::size_t default_max_heap(const JvmFlags& flags, std::size_t memory) {
  const std::size_t in_small_machine = percent_of(memory, flags.min_ram_percentage);
  std::size_t size = in_small_machine < kSmallHeap ? in_small_machine
                                                   : std::max(percent_of(memory, flags.max_ram_percentage), kSmallHeap);
  if (flags.compressed_oops) size = std::min(size, kCompressedReach - 2 * kGiB);
  return std::max({size, flags.initial_heap.value_or(0), flags.initial_young.value_or(0) + kDefaultOld});
}

Range whole_heap(const JvmFlags& flags, std::size_t memory) {
  memory = flags.max_ram.value_or(std::min(memory, kDefaultMaxRam));
  const std::size_t maximum = flags.max_heap.value_or(default_max_heap(flags, memory));
  const std::size_t least = flags.initial_young.value_or(kDefaultYoung) + kDefaultOld;
  const std::size_t initial =
      flags.initial_heap.value_or(std::min(std::max(percent_of(memory, flags.initial_ram_percentage), least), maximum));
  const std::size_t smallest = 4 * space_alignment(flags);
  return {round_up(std::max(initial, smallest), kHeapAlignment), round_up(maximum, kHeapAlignment)};
}

Range young_generation(const JvmFlags& flags, Range heap) {
  const std::size_t step = space_alignment(flags);
  const auto share_of = [&](std::size_t size) { return std::max(size / (new_ratio(flags) + 1), kDefaultYoung); };
  Range young{flags.initial_young.value_or(share_of(heap.initial)), flags.max_young.value_or(share_of(heap.maximum))};
  if (flags.collector() == CollectorKind::cms && !flags.max_young && !flags.new_ratio) {
    // CMS sizes young for its workers, and starts at that size if -Xms has room for it.
    const std::size_t asked = round_down(flags.max_heap.value_or(heap.maximum), kHeapAlignment);
    const std::size_t preferred = std::min(asked / 3, kCmsYoungPerWorker * flags.worker_threads());
    young.maximum = round_up(preferred, kPage);
    if (!flags.initial_young && flags.initial_heap.value_or(0) > young.maximum) young.initial = young.maximum;
  }
  if (flags.initial_young) young.maximum = std::max(young.maximum, young.initial);
  if (flags.initial_heap && heap.initial == heap.maximum) young.initial = young.maximum;

  const auto within = [&](std::size_t size, std::size_t whole) {
    return std::clamp<std::size_t>(round_down(size, step), 3 * step, whole - step);
  };
  young.maximum = within(young.maximum, heap.maximum);
  return {std::min(within(young.initial, heap.initial), young.maximum), young.maximum};
}

}  // namespace

std::size_t machine_memory() { return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)); }

std::size_t space_alignment(const JvmFlags& flags) { return flags.is_parallel() ? 512 * kKiB : 64 * kKiB; }

Geometry split_young(const JvmFlags& flags, std::size_t young, std::size_t old) {
  // CMS has no use for survivor spaces when nothing may stay in them.
  const bool always_tenures = flags.collector() == CollectorKind::cms && flags.max_tenuring_threshold == 0U;
  std::size_t parts = flags.survivor_ratio.value_or(always_tenures ? 1024 : flags.is_parallel() ? 6 : 8) + 2;
  if (flags.is_parallel()) parts = std::max<std::size_t>(flags.initial_survivor_ratio.value_or(parts), 3);
  const std::size_t step = space_alignment(flags);
  const std::size_t survivor = std::max<std::size_t>(round_down(young / parts, step), step);
  return {young - 2 * survivor, survivor, old};
}

HeapSizes heap_sizes(const JvmFlags& flags, std::size_t memory) {
  const Range heap = whole_heap(flags, memory);
  const Range young = young_generation(flags, heap);
  const std::size_t max_old = heap.maximum - young.maximum;

  HeapSizes sizes;
  sizes.initial = split_young(flags, young.initial, std::min(heap.initial - young.initial, max_old));
  sizes.maximum = split_young(flags, young.maximum, max_old);
  std::size_t unusable = flags.is_parallel() ? sizes.initial.survivor : sizes.maximum.survivor;
  if (flags.is_parallel() && flags.adaptive_size_policy) {
    const std::size_t largest_share = flags.survivor_ratio.value_or(1) + 2;
    unusable = std::max<std::size_t>(round_down(young.maximum / largest_share, space_alignment(flags)), unusable);
  }
  sizes.direct_limit = flags.max_direct_memory.value_or(heap.maximum - unusable);
  sizes.compressed_oops = flags.compressed_oops && heap.maximum <= kCompressedReach;
  sizes.compressed_class_pointers = sizes.compressed_oops && flags.compressed_class_pointers;
  return sizes;
}

}  // namespace nmt::heap
