#include "track/block_cache.h"

#include <algorithm>

#include "track/backend.h"

namespace nmt::track {
namespace {

constexpr std::uint32_t kMostBytesPerBin = 32 << 10;

}  // namespace

void BlockCache::widen(std::size_t bin) noexcept {
  const auto most = std::min<std::uint32_t>(kMostBytesPerBin / kMemorySizes[bin], kMostSlots);
  shelves_[bin].capacity = std::min(shelves_[bin].capacity + 2, most);
}

void BlockCache::give_back_oldest(std::size_t bin, std::uint32_t count) noexcept {
  void** const slots = slots_[bin].data();
  for (std::uint32_t slot = 0; slot < count; ++slot) backend::release_small(slots[slot], kMemorySizes[bin]);
  std::copy(slots + count, slots + shelves_[bin].count, slots);
  shelves_[bin].count -= count;
}

void* BlockCache::take(std::size_t size) noexcept {
  if (void* const memory = try_take(size)) return memory;
  const std::size_t bin = kBinOfStep[size / 16];
  widen(bin);
  // Filled from the top down, so that blocks are handed out in the order of their addresses.
  const std::uint32_t wanted = shelves_[bin].capacity / 2;
  void** const end = slots_[bin].data() + wanted;
  void** first = end;
  for (void* memory = nullptr; first != slots_[bin].data() && (memory = backend::allocate_small(kMemorySizes[bin]));) {
    __builtin_prefetch(memory, 1);
    *--first = memory;
  }
  if (first != slots_[bin].data()) std::copy(first, end, slots_[bin].data());
  shelves_[bin].count = static_cast<std::uint32_t>(end - first);
  return try_take(size);
}

void BlockCache::put(void* memory, std::size_t size) noexcept {
  if (try_put(memory, size)) return;
  const std::size_t bin = kBinOfStep[size / 16];
  widen(bin);
  if (try_put(memory, size)) return;
  give_back_oldest(bin, shelves_[bin].count / 2);
  try_put(memory, size);
}

void BlockCache::flush() noexcept {
  for (std::size_t bin = 0; bin < kBins; ++bin) {
    give_back_oldest(bin, shelves_[bin].count);
    shelves_[bin].capacity = 0;
  }
}

}  // namespace nmt::track
