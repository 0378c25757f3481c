// Samples of what every site holds, taken now and then by whichever thread is allocating. There is no thread for it.
#pragma once

#include "base/tables.h"
#include "record/totals.h"
#include "track/arena.h"
#include "track/thread_state.h"

namespace nmt::track {

// Takes a sample if one is due, and sets how many allocations the thread makes before it looks again.
void look_at_clock(ThreadState& thread) noexcept;

inline void look_at_clock_soon(ThreadState& thread) noexcept {
  thread.clock_stride = 1;
  thread.clock_countdown = 0;
}

// The total is about to fall from `bytes`. If that is a new peak by a margin, each site notes what it holds.
void note_level(std::int64_t bytes) noexcept;

// Calls visit(site, bytes) for every site, with what it holds now.
template <class Visit>
void for_each_holder(Visit visit) noexcept {
  using Gathered = record::TotalsReader::Gathered;
  const record::View view = record_view();
  const std::size_t size = record::TotalsReader::scratch_size(view);
  Gathered* const scratch = tables::allocate_array<Gathered>(size);
  Gathered last_resort;
  const record::TotalsReader totals{view, scratch != nullptr ? std::span{scratch, size} : std::span{&last_resort, 1}};
  for_each_in_record<record::Site>([&](record::Site& site) {
    if (shared::load(site.source) == record::Source::none) return;
    visit(site, static_cast<std::uint64_t>(std::max<std::int64_t>(totals.of(site).live_bytes(), 0)));
  });
  tables::release(scratch, size * sizeof(Gathered));
}

}  // namespace nmt::track
