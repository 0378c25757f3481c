#include "track/debugging.h"

#include "base/residence.h"
#include "track/damage.h"
#include "track/gate.h"

namespace nmt::track {
namespace {

std::uint64_t g_allocations = 0;
std::uint64_t g_handed_out = 0;

// Once one request has not fitted, none does.
bool fits_before_failure(std::size_t size, std::uint64_t allowed) noexcept {
  for (std::uint64_t before = shared::load(g_handed_out);;) {
    const bool fits = before < allowed && size <= allowed - before;
    if (shared::replace(g_handed_out, before, fits ? before + size : allowed)) return fits;
  }
}

// The first damaged block whose header is in the range. `next` is where the search goes on: past a block, no header
// can start.
std::optional<Damage> find_damage(std::uintptr_t& next, std::uintptr_t end) noexcept {
  while (next < end) {
    next += sizeof(record::BlockHeader);
    const Block block{reinterpret_cast<void*>(next)};
    if (!block.header().is_live(next) || !is_plausible(block, block.header())) continue;
    const std::optional<Damage> damage = guard_damage(block);
    next += record::footprint(block.size()) - sizeof(record::BlockHeader);
    if (damage) return damage;
  }
  return std::nullopt;
}

// How far a search has come. Spans are visited in the order of their places in the record.
struct Cursor {
  const record::Span* span = nullptr;
  std::uintptr_t next = 0;
};

std::optional<Damage> next_damage(ThreadState& thread, Cursor& cursor) noexcept {
  const Pause pause{&thread};
  std::optional<Damage> damage;
  if (!pause.is_complete()) return damage;
  for_each_in_record<record::Span>([&](const record::Span& span) {
    if (span.use != record::Span::Use::blocks || damage || &span < cursor.span) return;
    if (&span != cursor.span) cursor = {&span, span.start};
    const std::uintptr_t from = std::min(round_down(cursor.next, sys::page_size()), span.end);
    for_each_resident_run(from, span.end, [&](std::uintptr_t start, std::size_t size) {
      if (!damage) damage = find_damage(cursor.next = std::max(cursor.next, start), start + size);
    });
  });
  // Marked while its owner cannot free it. The report comes after the pause, as it may end in the host's handler.
  if (damage) damage->block.mark_reported(damage->header);
  return damage;
}

}  // namespace

bool apply_debugging(ThreadState& thread, const stack::Caller& caller, std::size_t size) noexcept {
  if (is_nested()) return true;
  const std::uint64_t interval = settings().verify_interval;
  if (interval != 0 && (shared::add(g_allocations, 1) + 1) % interval == 0) verify_all_blocks(thread, caller);
  const auto budget = settings().fail_after;
  return !budget || fits_before_failure(size, *budget);
}

void verify_all_blocks(ThreadState& thread, const stack::Caller& caller) noexcept {
  if (!can_pause()) return;
  for (Cursor cursor; const auto damage = next_damage(thread, cursor);) report_damage(thread, caller, *damage);
}

}  // namespace nmt::track
