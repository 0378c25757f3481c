// Stamping and checking one block. record/block.h has the layout.
#pragma once

#include <bit>
#include <cstring>
#include <optional>

#include "base/sizes.h"
#include "record/block.h"
#include "track/backend.h"

namespace nmt::track {

class Block {
 public:
  explicit Block(const void* payload) noexcept : payload_(reinterpret_cast<std::uintptr_t>(payload)) {}

  // The live block that starts here, if there is one with its header intact.
  static std::optional<Block> find(const void* payload) noexcept {
    const Block block{payload};
    if (!block.has_readable_header() || !block.header().is_sealed(block.payload_)) return std::nullopt;
    return (block.header().state() & record::kFreed) == 0 ? std::optional{block} : std::nullopt;
  }

  // A block takes the memory of a plain one of this size.
  static std::size_t room_for(std::size_t size, std::size_t alignment) noexcept {
    return size + (alignment > kNaturalAlignment ? alignment : 0);
  }
  // Whether plain blocks of these sizes get the same amount of memory from jemalloc. The second is a real block's.
  static bool take_alike(std::size_t size, std::size_t other) noexcept {
    const std::size_t memory = backend::size_class(record::footprint(other));
    return size < memory && backend::size_class(record::footprint(size)) == memory;
  }
  static Block place(void* memory, std::size_t alignment) noexcept {
    const auto start = reinterpret_cast<std::uintptr_t>(memory);
    if (alignment <= kNaturalAlignment) return Block{start + sizeof(record::BlockHeader)};
    const Block block{(start + sizeof(Placement) + sizeof(record::BlockHeader) + alignment - 1) & -alignment};
    block.placement() = Placement::of(std::countr_zero(alignment), block.payload_ - start);
    return block;
  }

  void* payload() const noexcept { return reinterpret_cast<void*>(payload_); }
  std::uintptr_t address() const noexcept { return payload_; }
  record::BlockHeader& header() const noexcept { return reinterpret_cast<record::BlockHeader*>(payload_)[-1]; }
  std::size_t size() const noexcept { return header().size(); }
  std::byte* tail() const noexcept { return static_cast<std::byte*>(payload()) + size(); }
  bool has_state(std::uint8_t bits) const noexcept { return (header().state() & bits) != 0; }

  void* memory() const noexcept {
    return reinterpret_cast<void*>(payload_ -
                                   (has_state(record::kAligned) ? placement().distance : sizeof(record::BlockHeader)));
  }
  std::size_t room() const noexcept {
    return room_for(size(), has_state(record::kAligned) ? placement().alignment() : 0);
  }
  std::size_t memory_size() const noexcept { return record::footprint(room()); }
  bool has_damaged_placement() const noexcept { return has_state(record::kAligned) && !placement().is_intact(); }

  bool has_readable_header() const noexcept { return backend::owns(payload_ - sizeof(record::BlockHeader)); }
  [[gnu::always_inline]] bool is_jemallocs() const noexcept {
    return backend::is_jemallocs(payload_ - sizeof(record::BlockHeader));
  }

  // In jemalloc's memory, live, in no special state, and with both guards intact.
  [[gnu::always_inline]] bool is_plainly_sound(std::size_t largest = record::kMaxBlockSize) const noexcept {
    return is_jemallocs() && header().seal == record::BlockHeader::seal_of(payload_, header().identity) &&
           size() <= largest && processor::are_equal_from(size() % 16, last_step(size()), kGuardStep);
  }

  // What a new block's payload holds does not matter, so its guard takes one plain store.
  [[gnu::always_inline]] void stamp_fresh(std::size_t size, record::SiteId site) const noexcept {
    last_step(size) = kGuardStep;
    seal(size, site, 0);
  }
  // Likewise, and zeroed memory stays so. Reading an untouched page first would cost a second fault.
  void stamp_blank(std::size_t size, record::SiteId site, std::uint8_t state) const noexcept {
    last_step(size) = kGuardStep & guard_mask(size);
    seal(size, site, state);
  }
  void stamp(std::size_t size, record::SiteId site, std::uint8_t state) const noexcept {
    const Step mask = guard_mask(size);
    last_step(size) = (last_step(size) & ~mask) | (kGuardStep & mask);
    seal(size, site, state);
  }

  void add_state(std::uint8_t bits) const noexcept { flip_state(bits & ~header().state()); }
  [[gnu::always_inline]] void flip_state(std::uint8_t bits) const noexcept {
    shared::store(header().seal, header().seal ^ record::BlockHeader::mark_of(bits));
  }

  // `truth` is the header as it was. The damage stays as the host wrote it, unless it hides the block.
  void mark_reported(record::BlockHeader truth) const noexcept {
    if (header().identity != truth.identity || header().underflow_depth(payload_) == 8)
      seal(truth.size(), truth.site(), 0);
    add_state(record::kReported);
  }

 private:
  static constexpr std::size_t kNaturalAlignment = alignof(std::max_align_t);

  // Lies before the header of a block with kAligned.
  struct Placement {
    std::uint64_t check;  // the alignment's logarithm is its low byte
    std::size_t distance;

    static Placement of(std::uint64_t logarithm, std::size_t distance) noexcept {
      return {record::BlockHeader::seal_of(distance, logarithm << 48) | logarithm, distance};
    }
    std::size_t alignment() const noexcept { return std::size_t{1} << check % 256; }
    bool is_intact() const noexcept { return check == of(check % 256, distance).check; }
  };

  using Step = processor::Pair;
  static constexpr Step kGuardStep{record::kTailGuard, record::kTailGuard};

  explicit Block(std::uintptr_t payload) noexcept : payload_(payload) {}

  Placement& placement() const noexcept { return reinterpret_cast<Placement*>(&header())[-1]; }

  // The 16 bytes in which the payload ends and the guard begins.
  [[gnu::always_inline]] Step& last_step(std::size_t size) const noexcept {
    return *reinterpret_cast<Step*>(payload_ + (size & ~std::size_t{15}));
  }
  [[gnu::always_inline]] static Step guard_mask(std::size_t size) noexcept {
    alignas(32) static constexpr std::array<std::int64_t, 4> kZerosThenOnes{0, 0, -1, -1};
    Step mask;
    std::memcpy(&mask, reinterpret_cast<const char*>(kZerosThenOnes.data()) + 16 - size % 16, sizeof mask);
    return mask;
  }

  // A scan from outside takes a sealed header for a whole block, so this comes after the guard.
  [[gnu::always_inline]] void seal(std::size_t size, record::SiteId site, std::uint8_t state) const noexcept {
    const std::uint64_t identity = record::BlockHeader::identity_of(size, site);
    shared::store(header().identity, identity);
    shared::store(header().seal,
                  record::BlockHeader::seal_of(payload_, identity) ^ record::BlockHeader::mark_of(state));
  }

  std::uintptr_t payload_;
};

}  // namespace nmt::track
