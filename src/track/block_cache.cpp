#include "track/block_cache.h"

#include <algorithm>
#include <span>

namespace nmt::track {
namespace {

constexpr std::size_t kMostBytesPerBin = 32 << 10;

}  // namespace

void BlockCache::start() noexcept {
  // An unused bin leaves its row untouched.
  static void* nothing = nullptr;
  tops_.fill(&nothing);
  limits_.fill(&nothing);
}

void BlockCache::widen(std::size_t bin) noexcept {
  if (*tops_[bin] == nullptr && tops_[bin] == limits_[bin]) tops_[bin] = limits_[bin] = bottom_of(bin);
  const auto most = static_cast<std::ptrdiff_t>(std::min(kMostBytesPerBin / kMemorySizes[bin], kMostSlots));
  limits_[bin] = bottom_of(bin) + std::min(limits_[bin] - bottom_of(bin) + 2, most);
}

void BlockCache::give_back_oldest(std::size_t bin, std::ptrdiff_t count) noexcept {
  void** const oldest = bottom_of(bin) + 1;
  for (void* const memory : std::span{oldest, oldest + count}) backend::release_small(memory, kMemorySizes[bin]);
  fresh_pages_.note_given_back(count * kMemorySizes[bin]);
  std::copy(oldest + count, tops_[bin] + 1, oldest);
  tops_[bin] -= count;
}

void* BlockCache::take(std::size_t size) noexcept {
  if (void* const memory = try_take(size)) return memory;
  const std::size_t bin = kBinOfStep[size / 16];
  widen(bin);
  backend::release_postponed();
  for (void** const half = tops_[bin] + (limits_[bin] - tops_[bin]) / 2; tops_[bin] != half;) {
    void* const memory = backend::allocate_small(kMemorySizes[bin]);
    if (memory == nullptr) break;
    fresh_pages_.note_taken(memory, kMemorySizes[bin]);
    __builtin_prefetch(memory, 1);
    *++tops_[bin] = memory;
  }
  // So that blocks are handed out in the order of their addresses.
  std::reverse(bottom_of(bin) + 1, tops_[bin] + 1);
  return try_take(size);
}

void BlockCache::put(void* memory, std::size_t size) noexcept {
  if (try_put(memory, size)) return;
  const std::size_t bin = kBinOfStep[size / 16];
  widen(bin);
  if (try_put(memory, size)) return;
  give_back_oldest(bin, (tops_[bin] - bottom_of(bin)) / 2);
  try_put(memory, size);
}

void BlockCache::flush() noexcept {
  for (std::size_t bin = 0; bin < kBins; ++bin) {
    if (*tops_[bin] != nullptr) give_back_oldest(bin, tops_[bin] - bottom_of(bin));
  }
  start();
}

}  // namespace nmt::track
