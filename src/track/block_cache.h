// One thread's free memory for small blocks, in front of jemalloc, so that the common case makes no call. The lists
// live here and not in the memory itself: a freed block keeps its header, and a late write cannot damage them.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "record/block.h"

namespace nmt::track {

class BlockCache {
 public:
  static constexpr std::size_t kLargestSize = 8192 - sizeof(record::BlockHeader) - 1;

  // These take the size of the block, up to kLargestSize. The first two give up where the others go to jemalloc.
  [[gnu::always_inline]] void* try_take(std::size_t size) noexcept {
    const std::size_t bin = kBinOfStep[size / 16];
    Shelf& shelf = shelves_[bin];
    return shelf.count != 0 ? slots_[bin][--shelf.count] : nullptr;
  }
  [[gnu::always_inline]] bool try_put(void* memory, std::size_t size) noexcept {
    const std::size_t bin = kBinOfStep[size / 16];
    Shelf& shelf = shelves_[bin];
    if (shelf.count == shelf.capacity) return false;
    slots_[bin][shelf.count++] = memory;
    return true;
  }
  void* take(std::size_t size) noexcept;
  void put(void* memory, std::size_t size) noexcept;

  void flush() noexcept;

  static bool are_alike(std::size_t size, std::size_t other) noexcept {
    return kBinOfStep[size / 16] == kBinOfStep[other / 16];
  }

 private:
  static constexpr std::size_t kBins = 31;
  static constexpr std::size_t kMostSlots = 64;

  // jemalloc's size classes: steps of 16 up to 128, then four to each doubling.
  static constexpr std::array<std::uint16_t, kBins> kMemorySizes = [] {
    std::array<std::uint16_t, kBins> sizes{};
    for (unsigned size = 32; std::uint16_t & entry : sizes) {
      entry = static_cast<std::uint16_t>(size);
      size += std::max(16U, std::bit_floor(size) / 4);
    }
    return sizes;
  }();
  static constexpr std::array<std::uint8_t, kLargestSize / 16 + 1> kBinOfStep = [] {
    std::array<std::uint8_t, kLargestSize / 16 + 1> bins{};
    std::uint8_t bin = 0;
    for (std::size_t step = 0; step < bins.size(); bins[step++] = bin) {
      if (record::footprint(step * 16) > kMemorySizes[bin]) ++bin;
    }
    return bins;
  }();
  static_assert(kMemorySizes.back() == record::footprint(kLargestSize));

  // The capacity starts at zero and grows with use, so a thread that allocates little holds little.
  struct Shelf {
    std::uint32_t count;
    std::uint32_t capacity;
  };

  void widen(std::size_t bin) noexcept;
  void give_back_oldest(std::size_t bin, std::uint32_t count) noexcept;

  std::array<Shelf, kBins> shelves_;
  std::array<std::array<void*, kMostSlots>, kBins> slots_;
};

}  // namespace nmt::track
