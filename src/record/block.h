// A block in the host's memory, as the host stamps it and as a scan from outside recognises it.
//
//   -16           -8                      -1      0             size
//   | size | site | state | checksum      | guard | payload ... | guard ... |
//    41 bits  23     8        48             8                    1 to 16 bytes, up to a multiple of 16
//
// The checksum covers the address, the size, the site and the state. So a copy of a header is never taken for a block,
// and the next owner of a freed block's memory cannot bring it back to life by writing the one byte.
// No guard byte occurs in UTF-8 text, nor is 0 or 0xff: stray writes are mostly of those.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>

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

  static constexpr std::uint64_t kScramble = 0x9e3779b97f4a7c15;
  static constexpr std::uint64_t kUnscramble = 0xf1de83e19937733d;
  static_assert(kScramble * kUnscramble == 1);

  static constexpr std::uint64_t identity_of(std::size_t size, SiteId site) noexcept {
    return static_cast<std::uint64_t>(site) << 41 | size;
  }
  static constexpr std::uint64_t seal_of(std::uintptr_t payload, std::uint64_t identity) noexcept {
    return std::rotr(((payload ^ identity) * kScramble & ~std::uint64_t{0xffff}) | kHeadGuard, 8);
  }

  // What these bits of the state change in a seal, by exclusive or.
  static constexpr std::uint64_t mark_of(std::uint8_t state) noexcept { return state * 0x0001010101010101UL; }

  std::size_t size() const noexcept { return identity & kMaxBlockSize; }
  SiteId site() const noexcept { return static_cast<SiteId>(identity >> 41); }
  std::uint8_t state() const noexcept { return static_cast<std::uint8_t>(seal); }

  // The bits of the checksum and the guard that are wrong.
  std::uint64_t seal_damage(std::uintptr_t payload) const noexcept {
    return (seal ^ seal_of(payload, identity) ^ mark_of(state())) >> 8;
  }

  // The identity that an intact seal stands for, given the 16 bits that its checksum dropped.
  std::uint64_t identity_by_seal(std::uintptr_t payload, std::uint16_t dropped) const noexcept {
    return ((seal ^ mark_of(state())) >> 8 << 16 | dropped) * kUnscramble ^ payload;
  }

  // Intact, in whatever state.
  bool is_sealed(std::uintptr_t payload) const noexcept { return seal_damage(payload) == 0; }

  // How many of the bytes just before the payload hold damage, if enough of the checksum is left to be sure that this
  // is a block at all; otherwise 8.
  int underflow_depth(std::uintptr_t payload) const noexcept {
    const std::uint64_t difference = seal_damage(payload);
    const int intact = difference == 0 ? 7 : __builtin_ctzll(difference) / 8;
    return intact >= 3 ? 7 - intact : 8;
  }

  // What a search of memory takes for a block: enough of a checksum, and neither freed nor in the middle of a realloc.
  bool is_live(std::uintptr_t payload) const noexcept {
    return (state() & (kFreed | kChanging)) == 0 && underflow_depth(payload) < 8;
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

struct GuardDamage {
  FaultKind kind;
  std::int64_t offset;  // of the first damaged byte, from the start of the payload
};

// For a header that is_live. `tail` is the memory just past the payload, or a copy of it.
inline std::optional<GuardDamage> guard_damage(const BlockHeader& header, std::uintptr_t payload,
                                               const std::byte* tail) noexcept {
  if (const int depth = header.underflow_depth(payload); depth != 0) return GuardDamage{FaultKind::underflow, -depth};
  const int past_end = tail_damage(tail, header.size());
  if (past_end < 0) return std::nullopt;
  return GuardDamage{FaultKind::overflow, static_cast<std::int64_t>(header.size()) + past_end};
}

}  // namespace nmt::record
