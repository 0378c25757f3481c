#include "track/accounts.h"

#include <optional>
#include <utility>

#include "track/gate.h"
#include "track/limit_report.h"
#include "track/runtime.h"

namespace nmt::track {
namespace {

using record::Account;
using record::Action;
using record::Category;
using record::Drift;

// A window starts small, so that a small process's peaks are sharp, and grows each time that it is used up.
constexpr std::int64_t kSmallestWindow = 1 << 10;
constexpr std::int64_t kLargestWindow = 256 << 10;

struct Standing {
  bool is_over = false;  // a `warn` ceiling that has been passed, and holds nothing back for now
  bool is_silent = false;
  bool will_ask_again = false;
};
std::array<Standing, record::kMaxCategories + 1> g_standings;

std::size_t index_of(const Account& account) noexcept {
  if (&account == &header().total) return record::kMaxCategories;
  return (reinterpret_cast<const char*>(&account) - reinterpret_cast<const char*>(header().categories.data())) /
         sizeof(record::CategoryEntry);
}

// What the ceiling has left beyond all promises but `own_window`.
std::int64_t room_in(const Account& account, std::int64_t own_window) noexcept {
  const record::Ceiling ceiling = shared::load(account.ceiling);
  if (!ceiling.is_set()) return INT64_MAX;
  const auto limit = static_cast<std::int64_t>(ceiling.bytes);
  if (bool& is_over = g_standings[index_of(account)].is_over; shared::load(is_over)) {
    if (ceiling.action == Action::warn && shared::load(account.settled) > limit - limit / 8) return INT64_MAX;
    shared::store(is_over, false);
  }
  return limit - shared::load(account.claimed) + own_window;
}

bool has_ceiling(Category category) noexcept {
  return shared::load(account_of(category).ceiling).is_set() || shared::load(header().total.ceiling).is_set();
}

bool refuses(record::Ceiling ceiling) noexcept { return ceiling.is_set() && ceiling.action != Action::warn; }

std::int64_t kept_free_in(const Account& account, Category category) noexcept {
  const bool applies = runtime() != nullptr && &account == &header().total && refuses(shared::load(account.ceiling));
  return applies ? runtime()->room_to_leave(category) : 0;
}

std::span<const Drift> drifts_in(const record::Ledger& ledger) noexcept {
  return std::span{ledger.drift}.first(shared::load(header().category_count));
}

void add_to_both(std::int64_t Account::* field, Category category, std::int64_t bytes) noexcept {
  if (bytes == 0) return;
  shared::add(account_of(category).*field, bytes);
  shared::add(header().total.*field, bytes);
}

void raise_peak(Account& account, std::int64_t unsettled) noexcept {
  const std::int64_t level = shared::load(account.settled) + unsettled;
  for (std::int64_t peak = shared::load(account.peak); peak < level && !shared::replace(account.peak, peak, level);) {
  }
}

// A drift changes atomically here and in fold, since a nested signal handler may use its ledger during a Pause.
void set_window(Drift& drift, Category category, std::int64_t window) noexcept {
  add_to_both(&Account::claimed, category, window - shared::exchange(drift.window, window));
}

// Moves bytes from the window to `settled`, so they are claimed once all along. The window must then be set anew.
void fold(record::Ledger& ledger, Category category) noexcept {
  Drift& drift = ledger.drift[record::index_of(category)];
  std::int64_t elsewhere = -drift.bytes;
  for (const Drift& any : drifts_in(ledger)) elsewhere += any.bytes;
  raise_peak(account_of(category), drift.highest);
  raise_peak(header().total, elsewhere + drift.highest);

  // Readers add `highest` to `settled`, so it goes first.
  drift.highest = 0;
  if (drift.bytes == 0) return;
  const std::int64_t bytes = shared::exchange(drift.bytes, 0);
  shared::add(drift.window, -bytes);
  add_to_both(&Account::settled, category, bytes);
}

void fold_all(record::Ledger& ledger) noexcept {
  for (std::size_t index = 0; index < drifts_in(ledger).size(); ++index) {
    Drift& drift = ledger.drift[index];
    if (drift.window == 0 && drift.bytes == 0 && drift.highest == 0) continue;
    fold(ledger, static_cast<Category>(index));
    set_window(drift, static_cast<Category>(index), 0);
  }
}

// A share of the room that is left beyond `needed`.
std::int64_t spare_window(const Drift& drift, Category category, std::int64_t needed) noexcept {
  const std::int64_t in_total = room_in(header().total, drift.window) - kept_free_in(header().total, category);
  const std::int64_t share = (std::min(room_in(account_of(category), drift.window), in_total) - needed) / 8;
  return share < kSmallestWindow ? 0 : std::min(drift.wanted, share);
}

struct Verdict {
  enum class Fit { yes, unsure, no } fit;
  Account* passed = nullptr;
  std::int64_t held = 0;
  std::int64_t asked = 0;
  std::int64_t kept_free = 0;
};

// The `warn` ceilings that a claim has passed already: a category's, the total's, or both.
using Waived = FixedList<const Account*, 2>;

Verdict judge(const Claim& claim, std::int64_t own_window, const Waived& waived) noexcept {
  for (const auto& [account, bytes] :
       {std::pair{&account_of(claim.category), claim.bytes}, std::pair{&header().total, claim.total_bytes}}) {
    if (bytes <= 0 || std::ranges::contains(waived, account)) continue;
    const std::int64_t kept_free = kept_free_in(*account, claim.category);
    if (bytes <= room_in(*account, own_window) - kept_free) continue;
    const std::int64_t claimed = shared::load(account->claimed);
    const std::int64_t held = shared::load(account->settled);
    // Every other window might be unused, and as much again freed.
    const std::int64_t least_held = held - std::max<std::int64_t>(claimed - own_window - held, 0);
    const auto limit = static_cast<std::int64_t>(shared::load(account->ceiling).bytes);
    const bool is_sure = bytes > limit - kept_free - least_held && shared::load(account->claimed) == claimed;
    return {is_sure ? Verdict::Fit::no : Verdict::Fit::unsure, account, held, bytes, kept_free};
  }
  return {Verdict::Fit::yes};
}

// There is no lock, whose holder a signal could park. A thread takes its window and then looks again: of two that take
// the same room, at least one sees the other.
Verdict try_claim(ThreadState& thread, const Claim& claim, const Waived& waived = {}) noexcept {
  Drift& drift = drift_of(thread, claim.category);
  fold(*thread.ledger, claim.category);
  drift.wanted = std::clamp(drift.wanted + drift.wanted / 32, kSmallestWindow, kLargestWindow);
  const std::int64_t needed = std::max<std::int64_t>(claim.bytes, 0);
  if (!has_ceiling(claim.category)) {
    set_window(drift, claim.category, std::max(needed, drift.wanted));
    return {Verdict::Fit::yes};
  }
  for (;;) {
    if (const Verdict verdict = judge(claim, drift.window, waived); verdict.fit != Verdict::Fit::yes) {
      set_window(drift, claim.category, 0);
      return verdict;
    }
    const std::int64_t spare = spare_window(drift, claim.category, needed);
    set_window(drift, claim.category, std::max(needed, spare));
    const Claim taken = spare > needed ? Claim{claim.category, spare, spare} : claim;
    if (judge(taken, drift.window, waived).fit == Verdict::Fit::yes) return {Verdict::Fit::yes};
  }
}

// Whether a runtime wants to make room and ask again, where that could help.
bool is_put_off(Category category, const Verdict& verdict) noexcept {
  const record::Ceiling ceiling = shared::load(verdict.passed->ceiling);
  if (ceiling.action == Action::warn || verdict.asked > static_cast<std::int64_t>(ceiling.bytes)) return false;
  if (runtime() != nullptr) return runtime()->will_ask_again(category);
  return g_standings[record::index_of(category)].will_ask_again && put_off_next_refusal(category, false);
}

}  // namespace

bool ask_if_room(ThreadState& thread, const Claim& claim) noexcept {
  return can_grow(drift_of(thread, claim.category), claim.bytes) || try_claim(thread, claim).fit == Verdict::Fit::yes;
}

bool slow::ask(ThreadState& thread, const stack::Caller& caller, const Claim& claim) noexcept {
  for (Waived waived;;) {
    Verdict verdict = try_claim(thread, claim, waived);
    if (verdict.fit == Verdict::Fit::unsure && can_pause()) {
      const Pause pause{&thread};
      if (pause.is_complete()) settle_all();
      verdict = try_claim(thread, claim, waived);
    }
    if (verdict.fit == Verdict::Fit::yes) return true;
    if (is_put_off(claim.category, verdict)) return false;
    if (!pass_ceiling(thread, caller, *verdict.passed, verdict.held, verdict.asked, verdict.kept_free)) return false;
    waived.push(verdict.passed);
  }
}

void slow::settle(ThreadState& thread, Category category) noexcept { try_claim(thread, {category, 0, 0}); }

bool pass_ceiling(ThreadState& thread, const stack::Caller& caller, Account& account, std::int64_t held,
                  std::int64_t asked, std::int64_t kept_free) noexcept {
  const record::Ceiling ceiling = shared::load(account.ceiling);
  if (!ceiling.is_set()) return true;
  const std::size_t index = index_of(account);
  if (ceiling.action == Action::warn) {
    shared::store(g_standings[index].is_over, true);
  } else {
    shared::add(account.refusals, 1);
  }
  if (!g_standings[index].is_silent) report_limit(thread, caller, {index, ceiling, held, asked, kept_free});
  return ceiling.action == Action::warn;
}

std::optional<std::int64_t> room_before_refusal(const Account& account) noexcept {
  return refuses(shared::load(account.ceiling)) ? std::optional{room_in(account, 0)} : std::nullopt;
}

void silence_refusals(Category category, bool silent) noexcept {
  g_standings[record::index_of(category)].is_silent = silent;
}

bool put_off_next_refusal(Category category, bool put_off) noexcept {
  return std::exchange(g_standings[record::index_of(category)].will_ask_again, put_off);
}

void settle_thread(ThreadState& thread) noexcept { fold_all(*thread.ledger); }

void settle_all() noexcept {
  for (ThreadState* thread = newest_thread_state(); thread != nullptr; thread = thread->older)
    fold_all(*thread->ledger);
}

void reset_accounts_after_fork() noexcept {
  settle_all();
  const auto restart = [](Account& account) {
    account = {
        .ceiling = account.ceiling, .settled = account.settled, .claimed = account.settled, .peak = account.settled};
  };
  restart(header().total);
  for (record::CategoryEntry& entry : header().categories) restart(entry.account);
  header().peak_snapshot_bytes = 0;
}

}  // namespace nmt::track
