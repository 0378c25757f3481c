// One thread's free memory for small blocks, in front of jemalloc, so that the common case makes no call. The lists
// live here and not in the memory itself: a freed block keeps its header, and a late write cannot damage them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "record/block.h"
#include "track/backend.h"
#include "track/fresh_pages.h"

namespace nmt::track {

class BlockCache {
 public:
  static constexpr std::size_t kLargestSize = 8192 - sizeof(record::BlockHeader) - 1;

  void start() noexcept;

  // These take the size of the block, up to kLargestSize. Only take and put go to jemalloc.
  [[gnu::always_inline]] void* try_take(std::size_t size) noexcept {
    void**& top = tops_[kBinOfStep[size / 16]];
    void* const memory = *top;
    if (memory != nullptr) --top;
    return memory;
  }
  [[gnu::always_inline]] bool try_put(void* memory, std::size_t size) noexcept {
    if (!has_room_for(size)) return false;
    *++tops_[kBinOfStep[size / 16]] = memory;
    return true;
  }
  [[gnu::always_inline]] bool has_room_for(std::size_t size) const noexcept {
    return tops_[kBinOfStep[size / 16]] != limits_[kBinOfStep[size / 16]];
  }
  void* take(std::size_t size) noexcept;
  void put(void* memory, std::size_t size) noexcept;

  void flush() noexcept;

 private:
  static constexpr std::size_t kBins = 31;
  static constexpr std::size_t kMostSlots = 64;

  static constexpr std::array<std::uint16_t, kBins> kMemorySizes = [] {
    std::array<std::uint16_t, kBins> sizes{};
    for (std::size_t size = record::footprint(0); std::uint16_t& entry : sizes) {
      entry = static_cast<std::uint16_t>(size);
      size = backend::size_class(size + 1);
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

  void** bottom_of(std::size_t bin) noexcept { return slots_[bin].data(); }
  void widen(std::size_t bin) noexcept;
  void give_back_oldest(std::size_t bin, std::ptrdiff_t count) noexcept;

  // Each bin is a stack in one row of slots, whose first stays null. Its capacity starts at zero and grows with use, so
  // a thread that allocates little holds little.
  std::array<void**, kBins> tops_;
  std::array<void**, kBins> limits_;
  FreshPages fresh_pages_;
  std::array<std::array<void*, 1 + kMostSlots>, kBins> slots_;
};

}  // namespace nmt::track
