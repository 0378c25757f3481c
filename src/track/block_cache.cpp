#include "track/block_cache.h"

#include <algorithm>
#include <span>

namespace nmt::track {
namespace {

constexpr std::size_t kMostBytesPerBin = 32 << 10;

}  // namespace

void BlockCache::start() noexcept {
  // An unused shelf leaves its row untouched.
  static void* nothing = nullptr;
  shelves_.fill({&nothing, &nothing});
}

void BlockCache::widen(std::size_t bin) noexcept {
  Shelf& shelf = shelves_[bin];
  if (*shelf.top == nullptr && shelf.top == shelf.limit) shelf = {bottom_of(bin), bottom_of(bin)};
  const auto most = static_cast<std::ptrdiff_t>(std::min(kMostBytesPerBin / kMemorySizes[bin], kMostSlots));
  shelf.limit = bottom_of(bin) + std::min(shelf.limit - bottom_of(bin) + 2, most);
}

void BlockCache::give_back_oldest(std::size_t bin, std::ptrdiff_t count) noexcept {
  void** const oldest = bottom_of(bin) + 1;
  for (void* const memory : std::span{oldest, oldest + count}) backend::release_small(memory, kMemorySizes[bin]);
  std::copy(oldest + count, shelves_[bin].top + 1, oldest);
  shelves_[bin].top -= count;
}

void* BlockCache::take(std::size_t size) noexcept {
  if (void* const memory = try_take(size)) return memory;
  const std::size_t bin = kBinOfStep[size / 16];
  widen(bin);
  Shelf& shelf = shelves_[bin];
  for (void** const half = shelf.top + (shelf.limit - shelf.top) / 2; shelf.top != half;) {
    void* const memory = backend::allocate_small(kMemorySizes[bin]);
    if (memory == nullptr) break;
    __builtin_prefetch(memory, 1);
    *++shelf.top = memory;
  }
  // So that blocks are handed out in the order of their addresses.
  std::reverse(bottom_of(bin) + 1, shelf.top + 1);
  return try_take(size);
}

void BlockCache::put(void* memory, std::size_t size) noexcept {
  if (try_put(memory, size)) return;
  const std::size_t bin = kBinOfStep[size / 16];
  widen(bin);
  if (try_put(memory, size)) return;
  give_back_oldest(bin, (shelves_[bin].top - bottom_of(bin)) / 2);
  try_put(memory, size);
}

void BlockCache::flush() noexcept {
  for (std::size_t bin = 0; bin < kBins; ++bin) {
    if (*shelves_[bin].top != nullptr) give_back_oldest(bin, shelves_[bin].top - bottom_of(bin));
  }
  start();
}

}  // namespace nmt::track
