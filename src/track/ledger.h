// A thread counts in cells of its own, inside the record, so the common case writes nothing that is shared.
#pragma once

#include "track/thread_state.h"

namespace nmt::track {

// False when the record has no room.
bool open_ledger(ThreadState& thread) noexcept;

// Where the site's cell would be. It may hold another site.
[[gnu::always_inline]] inline record::Cell& cell_place(const ThreadState& thread, record::SiteId site) noexcept {
  return thread.cells[static_cast<std::uint32_t>(site) & thread.cell_mask];
}

[[gnu::always_inline]] inline record::Cell* held_cell(const ThreadState& thread, record::SiteId site) noexcept {
  record::Cell& cell = cell_place(thread, site);
  return cell.site == site ? &cell : nullptr;
}

// Moves what the site's place holds to that cell's own site, and takes the place.
record::Cell& claim_cell(ThreadState& thread, record::SiteId site) noexcept;

inline record::Cell& cell_for(ThreadState& thread, record::SiteId site) noexcept {
  record::Cell* const cell = held_cell(thread, site);
  return cell != nullptr ? *cell : claim_cell(thread, site);
}

// Readers look at a tally while its thread changes it, by design.
[[gnu::always_inline, gnu::no_sanitize("thread")]] inline void add_to(record::Tally& tally, std::uint64_t count,
                                                                      std::uint64_t bytes) noexcept {
  *reinterpret_cast<processor::Pair*>(&tally) += processor::Pair{count, bytes};
}

// After a fork that ran no handlers, threads that no longer exist may have left moves half done.
void finish_abandoned_moves() noexcept;

}  // namespace nmt::track
