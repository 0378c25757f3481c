#include "track/diagnosis.h"

#include <utility>

#include "base/system.h"
#include "track/quarantine.h"
#include "track/thread_state.h"

namespace nmt::track {
namespace {

using record::BlockHeader;
using record::FaultKind;

// How far memory is searched, either way, for the ends of the block around a pointer.
constexpr std::uintptr_t kSearchDistance = std::uintptr_t{1} << 30;

Block block_at(std::uintptr_t payload) noexcept { return Block{reinterpret_cast<const void*>(payload)}; }
bool is_freed(const BlockHeader& header) noexcept { return (header.state() & record::kFreed) != 0; }

// Tests each page once, since the host may have protected pages inside its blocks.
class HeapProbe {
 public:
  enum class Page { foreign, closed, open };

  Page page_at(std::uintptr_t address) noexcept {
    if (std::exchange(known_page_, address / 4096) == address / 4096) return known_;
    if (!backend::owns(round_down(address, 16))) return known_ = Page::foreign;
    return known_ = sys::is_readable(address) ? Page::open : Page::closed;
  }
  bool can_read(std::uintptr_t address) noexcept { return page_at(address) == Page::open; }

 private:
  std::uintptr_t known_page_ = UINTPTR_MAX;
  Page known_{};
};

struct Found {
  Block block;
  BlockHeader header;

  bool covers(Block pointer) const noexcept {
    return pointer.address() - block.address() < record::footprint(header.size());
  }
};

// The blocks that start at or below a pointer. Headers of freed ones survive inside newer blocks.
struct Below {
  std::optional<Found> nearest;
  std::optional<Found> nearest_live;
};

Below look_below(Block pointer) noexcept {
  Below below;
  HeapProbe probe;
  const std::uintptr_t top = round_down(pointer.address(), 16);
  for (std::uintptr_t at = top; !below.nearest_live && top - at < kSearchDistance; at -= 16) {
    if (probe.page_at(at - 16) == HeapProbe::Page::foreign) break;
    if (!probe.can_read(at - 16)) continue;
    const Found found{block_at(at), block_at(at).header()};
    if (!found.header.is_sealed(at)) continue;
    if (!below.nearest) below.nearest = found;
    if (!is_freed(found.header)) below.nearest_live = found;
  }
  return below;
}

// The distance to what looks like a tail guard, if one comes before the next header. The longest is the likeliest.
std::optional<std::size_t> distance_to_guard(Block pointer) noexcept {
  constexpr std::size_t kConvincingLength = 4;
  std::optional<std::size_t> best;
  HeapProbe probe;
  for (std::size_t step = 0; step < kSearchDistance && probe.can_read(pointer.address() + step); step += 16) {
    const Block next = block_at(pointer.address() + step + 16);
    if (next.header().is_sealed(next.address())) break;
    const auto* const bytes = static_cast<const std::byte*>(pointer.payload());
    std::size_t size = step + 16;
    while (size > step && record::tail_damage(bytes + size - 1, size - 1) < 0) --size;
    const std::size_t length = step + 16 - size;
    if (length >= kConvincingLength) return size;
    if (length > (best ? record::tail_guard_size(*best) : 0)) best = size;
  }
  return best;
}

bool is_vouched_for(Block block, const BlockHeader& header) noexcept {
  if (!is_plausible(block, header)) return false;
  const std::uintptr_t tail = block.address() + header.size();
  return sys::is_readable(tail) && record::tail_damage(reinterpret_cast<const std::byte*>(tail), header.size()) < 0;
}

std::optional<BlockHeader> restored_from_seal(Block block) noexcept {
  const BlockHeader seen = block.header();
  if (seen.seal >> 56 != record::kHeadGuard) return std::nullopt;
  for (std::uint32_t dropped = 0; dropped <= UINT16_MAX; ++dropped) {
    const BlockHeader guess{seen.identity_by_seal(block.address(), static_cast<std::uint16_t>(dropped)), seen.seal};
    if (is_vouched_for(block, guess)) return guess;
  }
  return std::nullopt;
}

// Where one word of a header is lost, the other and the tail guard tell what it was.
std::optional<BlockHeader> restored_header(Block block) noexcept {
  if (const auto header = restored_from_seal(block)) return header;
  const BlockHeader seen = block.header();
  const BlockHeader guess{seen.identity, BlockHeader::seal_of(block.address(), seen.identity)};
  return is_vouched_for(block, guess) ? std::optional{guess} : std::nullopt;
}

BlockHeader* recently_freed(Block block) noexcept {
  for (ThreadState* thread = newest_thread_state(); thread != nullptr; thread = thread->older) {
    for (std::uint32_t age = 1; age <= thread->freed.size(); ++age) {
      FreedBlock& freed = thread->freed[(thread->large_frees - age) % thread->freed.size()];
      if (freed.payload == block.address()) return &freed.header;
    }
  }
  return nullptr;
}

std::optional<Damage> double_free(Block block, const BlockHeader& header) noexcept {
  if ((header.state() & record::kReported) != 0) return std::nullopt;
  return Damage{FaultKind::double_free, block, header, 0, who_freed(block)};
}

Damage interior_free(Block pointer, const Found& around) noexcept {
  return {FaultKind::invalid_free, around.block, around.header,
          static_cast<std::int64_t>(pointer.address() - around.block.address())};
}

// A header is overwritten from above by an underflow, or from below by an overflow of the block before.
Damage blame_for_header(Block block, const BlockHeader& truth, const Below& below) noexcept {
  const std::uint64_t lost = truth.site() != record::SiteId::none ? truth.identity ^ block.header().identity : 1;
  Damage underflow{FaultKind::underflow, block, truth, lost != 0 ? std::countr_zero(lost) / 8 - 16 : -8};
  if (lost == 0 || !below.nearest) return underflow;
  const auto& [before, header] = *below.nearest;
  if (!header.is_live(before.address()) || !sys::is_readable(before.address() + header.size()) ||
      record::tail_damage(static_cast<const std::byte*>(before.payload()) + header.size(), header.size()) != 0) {
    return underflow;
  }
  underflow.suspect = header.site();
  // An underflow starts at the payload. A write that stops short of there, or runs on across, came from below.
  const auto* const bytes = static_cast<const std::uint8_t*>(block.payload());
  const bool is_from_below =
      bytes[-1] == record::kHeadGuard || (backend::owns(block.address()) && bytes[-1] == bytes[0]);
  return is_from_below ? guard_damage(before).value_or(underflow) : underflow;
}

// jemalloc purges freed memory, or makes it a new thread's cache: pointers to free blocks, between two marks.
bool may_be_jemallocs_word(std::uint64_t word) noexcept {
  return word == 0 || word == 0x7a7a7a7a7a7a7a7a || word == 0xa7a7a7a7a7a7a7a7 || backend::is_jemallocs(word);
}

Diagnosis diagnose_without_checksum(Block block) noexcept {
  const Below below = look_below(block);
  const BlockHeader* const freed = recently_freed(block);
  if (below.nearest_live && below.nearest_live->covers(block)) {
    // A stray pointer into the new owner would hardly hit the very address that a freed block had.
    return {freed != nullptr ? double_free(block, *freed) : interior_free(block, *below.nearest_live)};
  }
  const bool is_in_freed_block = below.nearest && below.nearest->covers(block);
  const Damage invalid =
      is_in_freed_block ? interior_free(block, *below.nearest) : Damage{FaultKind::invalid_free, block};
  if (!block.has_readable_header()) return {freed != nullptr ? double_free(block, *freed) : invalid};

  if (const auto header = restored_header(block)) {
    if (is_freed(*header)) return {double_free(block, *header)};
    return {blame_for_header(block, *header, below), header};
  }
  const bool is_taken_back =
      freed != nullptr && may_be_jemallocs_word(block.header().identity) && may_be_jemallocs_word(block.header().seal);
  if (const auto size = is_in_freed_block || is_taken_back ? std::nullopt : distance_to_guard(block)) {
    return {blame_for_header(block, {BlockHeader::identity_of(*size, record::SiteId::none)}, below)};
  }
  return {freed != nullptr ? double_free(block, *freed) : invalid};
}

}  // namespace

Diagnosis diagnose(Block block) noexcept {
  if (!block.has_readable_header()) return diagnose_without_checksum(block);
  const BlockHeader header = block.header();
  const int depth = header.underflow_depth(block.address());
  // A changed site spoils only the checksum's last bytes, as a short underflow does, and may name another real site.
  if (depth == 8 || !is_plausible(block, header) ||
      (depth != 0 && !block.has_state(record::kReported) && restored_from_seal(block))) {
    return diagnose_without_checksum(block);
  }
  if (is_freed(header)) return {double_free(block, header)};
  return {guard_damage(block), header};
}

void mark_double_free_reported(const Damage& damage) noexcept {
  // The memory may have its next owner by now, so a header is changed only if it still is as it was.
  BlockHeader* const in_memory = damage.block.has_readable_header() ? &damage.block.header() : nullptr;
  for (BlockHeader* const header : {in_memory, recently_freed(damage.block)}) {
    std::uint64_t seal = damage.header.seal;
    if (header != nullptr) shared::replace(header->seal, seal, seal ^ BlockHeader::mark_of(record::kReported));
  }
}

bool is_plausible(Block block, const BlockHeader& header) noexcept {
  return is_block_site(header.site()) && backend::owns(round_down(block.address() + header.size(), 16));
}

std::optional<Damage> guard_damage(Block block) noexcept {
  const BlockHeader header = block.header();
  if (block.has_state(record::kReported)) return std::nullopt;
  if (const auto damage = record::guard_damage(header, block.address(), block.tail())) {
    return Damage{damage->kind, block, header, damage->offset};
  }
  if (block.has_damaged_placement()) return Damage{FaultKind::underflow, block, header, -32};
  return std::nullopt;
}

}  // namespace nmt::track
