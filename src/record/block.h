// A block in the host's memory, as the host stamps it and as a scan from outside recognises it.
//
//   -16           -8                      -1      0             size
//   | size | site | state | checksum      | guard | payload ... | guard ... |
//    41 bits  23     8        48             8                    1 to 16 bytes, up to a multiple of 16
//
// The checksum covers the address, the size and the site, so a copy of a header is never taken for a block.
// No guard byte occurs in UTF-8 text, nor is 0 or 0xff: stray writes are mostly of those.
#pragma once

#include <cstdint>

#include "record/layout.h"

namespace nmt::record {

inline constexpr std::size_t kMaxBlockSize = (std::size_t{1} << 41) - 1;
inline constexpr std::uint8_t kHeadGuard = 0xf9;
inline constexpr std::uint64_t kTailGuard = 0xf6f5fdfcfbf8f7fa;

// Bits of a header's state. A plain live block has none.
enum BlockState : std::uint8_t {
  kAligned = 1,   // the 8 bytes before the header hold the distance from the payload back to the start of the memory
  kWatched = 2,   // a record of some code, such as the loader's of a library: its free means that the code is gone
  kReported = 4,  // damaged, and the host was told so already
  kChanging = 8,  // in the middle of a realloc; its tail guard means nothing yet
  kFreed = 0x80,
};

struct BlockHeader {
  std::uint64_t identity;
  std::uint64_t seal;

  static constexpr std::uint64_t identity_of(std::size_t size, SiteId site) noexcept {
    return static_cast<std::uint64_t>(site) << 41 | size;
  }
  static constexpr std::uint64_t seal_of(std::uintptr_t payload, std::uint64_t identity) noexcept {
    return std::uint64_t{kHeadGuard} << 56 | ((payload ^ identity) * 0x9e3779b97f4a7c15) >> 16 << 8;
  }

  std::size_t size() const noexcept { return identity & kMaxBlockSize; }
  SiteId site() const noexcept { return static_cast<SiteId>(identity >> 41); }
  std::uint8_t state() const noexcept { return static_cast<std::uint8_t>(seal); }

  // Intact, in whatever state.
  bool is_sealed(std::uintptr_t payload) const noexcept { return (seal ^ seal_of(payload, identity)) >> 8 == 0; }

  // How many of the bytes just before the payload hold damage, if enough of the checksum is left to be sure that this
  // is a block at all; otherwise 8.
  int underflow_depth(std::uintptr_t payload) const noexcept {
    const std::uint64_t difference = (seal ^ seal_of(payload, identity)) >> 8;
    const int intact = difference == 0 ? 7 : __builtin_ctzll(difference) / 8;
    return intact >= 3 ? 7 - intact : 8;
  }
};
static_assert(sizeof(BlockHeader) == alignof(std::max_align_t), "the payload must keep malloc's alignment");

// Memory comes in steps of 16 bytes, so the guard takes what is left of the last step.
constexpr std::size_t tail_guard_size(std::size_t size) noexcept { return 16 - size % 16; }

// The bytes that a block of this size asks of jemalloc.
constexpr std::size_t footprint(std::size_t size) noexcept { return (size | 15) + 1 + sizeof(BlockHeader); }

// The offset from the end of the payload of the first damaged byte of a tail guard, or -1.
inline int tail_damage(const std::byte* tail, std::size_t size) noexcept {
  for (std::size_t i = 0; i < tail_guard_size(size); ++i) {
    if (tail[i] != static_cast<std::byte>(kTailGuard >> (size + i) % 8 * 8)) return static_cast<int>(i);
  }
  return -1;
}

}  // namespace nmt::record
