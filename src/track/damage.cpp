#include "track/damage.h"

#include "stack/side_stack.h"
#include "track/arena.h"
#include "track/categories.h"
#include "track/fault_report.h"
#include "track/lifecycle.h"
#include "track/origin.h"
#include "track/quarantine.h"

namespace nmt::track {
namespace {

using record::BlockHeader;
using record::FaultKind;

// How far an invalid pointer is traced back to the block that it points into.
constexpr std::uintptr_t kInteriorSearch = 64 << 20;

bool has_intact_tail(Block block) noexcept {
  return backend::owns(round_down(block.address() + block.size(), 16)) &&
         record::tail_damage(block.tail(), block.size()) < 0;
}

// How deep an underflow went, or zero if this is no damaged block. Where it took the whole checksum, a real site and
// a tail guard in the right place still vouch for the block.
int underflow_depth(Block block) noexcept {
  const int depth = block.header().underflow_depth(block.address());
  if (depth < 8) return depth;
  return is_block_site(block.header().site()) && has_intact_tail(block) ? depth : 0;
}

std::optional<BlockHeader> recently_freed(Block block) noexcept {
  for (const ThreadState* thread = newest_thread_state(); thread != nullptr; thread = thread->older) {
    for (std::uint32_t age = 1; age <= thread->freed.size(); ++age) {
      const FreedBlock& freed = thread->freed[(thread->large_frees - age) % thread->freed.size()];
      if (freed.payload == block.address()) return freed.header;
    }
  }
  return std::nullopt;
}

Damage invalid_pointer(Block pointer) noexcept {
  for (std::uintptr_t back = pointer.address() % 16; back <= kInteriorSearch; back += 16) {
    const auto* const start = static_cast<const std::byte*>(pointer.payload()) - back;
    if (!Block{start}.has_readable_header()) break;
    if (const auto block = Block::find(start)) {
      if (back > block->size()) break;
      return {FaultKind::invalid_free, *block, block->header(), static_cast<std::int64_t>(back)};
    }
  }
  return {FaultKind::invalid_free, pointer};
}

// What is wrong with a pointer that is not a live block; nothing if it is one, damaged or not.
std::optional<Damage> misuse_of(Block block) noexcept {
  if (!block.has_readable_header()) return invalid_pointer(block);
  const BlockHeader header = block.header();
  const bool has_checksum = header.underflow_depth(block.address()) < 8;
  if (has_checksum && (header.state() & record::kFreed) != 0) {
    return Damage{FaultKind::double_free, block, header, 0, who_freed(block)};
  }
  if (has_checksum || underflow_depth(block) != 0) return std::nullopt;
  const Damage invalid = invalid_pointer(block);
  const auto freed = invalid.header.site() == record::SiteId::none ? recently_freed(block) : std::nullopt;
  return freed ? Damage{FaultKind::double_free, block, *freed} : invalid;
}

FixedText<255> summarise(const Damage& damage) noexcept {
  FixedText<255> text;
  const Hex address{damage.block.address()};
  if (damage.header.site() == record::SiteId::none) {
    const char* const place = t_own_stack.contains(address.value)          ? "is on this thread's stack"
                              : stack::module_at(address.value) != nullptr ? "is a global"
                              : backend::owns(round_down(address.value, 16))
                                  ? "is no block, or its whole header was overwritten"
                                  : "did not come from malloc";
    return text << "0x" << address << ' ' << place;
  }
  if (damage.kind == FaultKind::invalid_free) text << "the pointer is " << damage.offset << " bytes into ";
  text << "a " << damage.header.size() << "-byte block at 0x" << address << " (category "
       << name_of(at(damage.header.site()).category) << ')';
  switch (damage.kind) {
    case FaultKind::overflow: return text << " is damaged past its end, at offset " << damage.offset;
    case FaultKind::underflow: return text << " is damaged before its start, at offset " << damage.offset;
    case FaultKind::write_after_free: return text << " was written at offset " << damage.offset << " after its free";
    case FaultKind::double_free: return text << " is freed already";
    default: return text;
  }
}

// The 16-byte step that holds the damage, after the one before it.
void add_hex_dump(FaultReport& report, const Damage& damage) noexcept {
  const std::uintptr_t damaged = damage.block.address() + damage.offset;
  for (std::uintptr_t row = round_down(damaged, 16) - 16; row <= damaged; row += 16) {
    if (!backend::owns(row)) continue;
    const std::span<const unsigned char> bytes{reinterpret_cast<const unsigned char*>(row), 16};
    FixedText<127> line;
    line << Hex{row, 12} << ' ';
    for (const unsigned char& byte : bytes) {
      const auto address = reinterpret_cast<std::uintptr_t>(&byte);
      line << (address == damaged ? '[' : address == damaged + 1 && address != row ? ']' : ' ') << Hex{byte, 2};
    }
    line << (row + 15 == damaged ? "] " : "  ");
    for (const unsigned char byte : bytes) line << (byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '.');
    report.add_line(line.view());
  }
}

std::string_view advice_for(const Damage& damage) noexcept {
  const bool is_guard = damage.kind == FaultKind::overflow || damage.kind == FaultKind::underflow;
  if (is_guard && settings().verify_interval == 0) {
    return "The bad write came before this check. To catch it sooner, add --verify-interval 1000.";
  }
  if (damage.kind == FaultKind::double_free && !has_quarantine()) {
    return "To see the first free too, add --quarantine 64m.";
  }
  return {};
}

}  // namespace

void report_damage(ThreadState& thread, const stack::Caller& caller, const Damage& damage) noexcept {
  capture_stack(thread, caller);
  stack::on_side_stack([&] {
    const FixedText<255> summary = summarise(damage);
    FaultReport report{damage.kind, summary.view()};
    const record::SiteId site = damage.header.site();
    report.details() = {.address = damage.block.address(),
                        .size = damage.header.size(),
                        .offset = damage.offset,
                        .allocated_by = site,
                        .freed_by = damage.freed_by};
    add_hex_dump(report, damage);
    if (site != record::SiteId::none) report.add_stack("allocated by", at(site).stack);
    if (damage.freed_by) report.add_stack("freed by", damage.freed_by);
    report.add_current_stack("found by", thread);
    if (const std::string_view advice = advice_for(damage); !advice.empty()) report.add_line(advice);
    report.send();
  });
  if (settings().on_corruption == options::OnCorruption::abort) abort_host(thread);
}

std::optional<Damage> guard_damage(Block block) noexcept {
  const BlockHeader header = block.header();
  const int depth = underflow_depth(block);
  if (depth < 8 && block.has_state(record::kReported)) return std::nullopt;
  if (depth != 0) return Damage{FaultKind::underflow, block, header, -depth};
  const int past_end = record::tail_damage(block.tail(), header.size());
  if (past_end < 0) return std::nullopt;
  return Damage{FaultKind::overflow, block, header, static_cast<std::int64_t>(header.size()) + past_end};
}

bool examine(ThreadState& thread, const stack::Caller& caller, Block block) noexcept {
  if (const auto misuse = misuse_of(block)) {
    report_damage(thread, caller, *misuse);
    return false;
  }
  if (const auto damage = guard_damage(block)) {
    report_damage(thread, caller, *damage);
    block.mark_reported();
  }
  return true;
}

}  // namespace nmt::track
