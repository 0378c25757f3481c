// Ceilings and peaks. Each thread may drift from a category's shared account by a window that it was promised, and no
// more is ever promised than a ceiling has room for. When the promises alone stand between a request and a ceiling,
// they are all called in first. So threads never pass a ceiling together, and nobody is refused while there is room.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "track/arena.h"
#include "track/history.h"
#include "track/thread_state.h"

namespace nmt::track {

[[gnu::always_inline]] inline record::Drift& drift_of(const ThreadState& thread, record::Category category) noexcept {
  return thread.ledger->drift[record::index_of(category)];
}

[[gnu::always_inline]] inline bool can_grow(const record::Drift& drift, std::int64_t bytes) noexcept {
  return drift.bytes + bytes <= drift.window;
}
[[gnu::always_inline]] inline bool can_shrink(const record::Drift& drift, std::int64_t bytes) noexcept {
  return drift.bytes - bytes + drift.window >= 0;
}
[[gnu::always_inline]] inline void grow(record::Drift& drift, std::int64_t bytes) noexcept {
  drift.bytes += bytes;
  drift.highest = std::max(drift.highest, drift.bytes);
}

struct Claim {
  record::Category category;
  std::int64_t bytes;        // how much the category grows
  std::int64_t total_bytes;  // less than that when the same call frees memory of another category
};

namespace slow {
bool ask(ThreadState& thread, const stack::Caller& caller, const Claim& claim) noexcept;
void settle(ThreadState& thread, record::Category category) noexcept;
}  // namespace slow

// Widens the thread's window to cover the claim, for as long as the thread stays busy. False when a ceiling refuses,
// which has then been reported. Hold no lock of the tracker.
inline bool ask(ThreadState& thread, const stack::Caller& caller, const Claim& claim) noexcept {
  return can_grow(drift_of(thread, claim.category), claim.bytes) || slow::ask(thread, caller, claim);
}

// As ask, but only where there is plainly room, and in silence. Locks may be held.
bool ask_if_room(ThreadState& thread, const Claim& claim) noexcept;

// Counts a change that has happened, of either sign, and trims a window that ask has widened.
inline void charge(ThreadState& thread, record::Category category, std::int64_t bytes) noexcept {
  record::Drift& drift = drift_of(thread, category);
  grow(drift, bytes);
  if (std::abs(drift.bytes) > drift.window || drift.window > drift.wanted) slow::settle(thread, category);
}

// Call before sites learn of a release, since it may end a peak.
inline void before_release(ThreadState& thread, record::Category category, std::int64_t bytes) noexcept {
  const record::Drift& drift = drift_of(thread, category);
  if (!can_shrink(drift, bytes)) note_level(shared::load(header().total.settled) + drift.bytes);
}

// Counts and reports a request that passes the ceiling. True if it may go ahead all the same.
bool pass_ceiling(ThreadState& thread, const stack::Caller& caller, record::Account& account, std::int64_t held,
                  std::int64_t asked, std::int64_t kept_free = 0) noexcept;

// How much could be taken before a ceiling refuses, as of a moment ago. Nothing if it has none that does.
std::optional<std::int64_t> room_before_refusal(const record::Account& account) noexcept;

inline record::Account& account_of(record::Category category) noexcept {
  return header().categories[record::index_of(category)].account;
}
void silence_refusals(record::Category category, bool silent) noexcept;
// One that is put off is neither counted nor reported, and clears this setting. Returns the setting as it was.
bool put_off_next_refusal(record::Category category, bool put_off) noexcept;

void settle_thread(ThreadState& thread) noexcept;
// Call under a Pause.
void settle_all() noexcept;
void reset_accounts_after_fork() noexcept;

}  // namespace nmt::track
