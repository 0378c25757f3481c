#include "track/accounts.h"

#include <optional>
#include <utility>

#include "track/gate.h"
#include "track/lifecycle.h"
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
constinit Lock g_accounts_lock;
std::array<Standing, record::kMaxCategories + 1> g_standings;
constinit thread_local bool t_settling = false;
constinit thread_local bool t_gave_up = false;

bool may_have_ceilings() noexcept {
  return !settings().limits.empty() || shared::load(header().control_epoch) != kFirstControlEpoch;
}

// A thread that has given up once does not wait again until the lock has come free.
bool lock_unless_stuck() noexcept {
  const auto takes_lock = [] { return g_accounts_lock.try_lock(); };
  t_gave_up = !(t_gave_up ? takes_lock() : wait_until(takes_lock, kSleepsPerSecond / 100));
  return !t_gave_up;
}

// Holds the accounts' lock, if it is true. A signal can park the holder, and the collector that sent it may then map
// memory. Under a ceiling, signals are blocked. Without one that is not worth two system calls: whoever cannot get the
// lock runs up a debt, which its next call settles.
class Settling {
 public:
  Settling() noexcept {
    if (t_settling) return;
    if (may_have_ceilings()) blocked_.emplace();
    t_settling = true;
    shared::keep_order();
    if (blocked_) g_accounts_lock.lock();
    t_settling = is_held_ = blocked_ || lock_unless_stuck();
  }
  ~Settling() {
    if (!is_held_) return;
    g_accounts_lock.unlock();
    shared::keep_order();
    t_settling = false;
  }
  Settling(const Settling&) = delete;
  Settling& operator=(const Settling&) = delete;

  explicit operator bool() const noexcept { return is_held_; }

 private:
  std::optional<SignalsBlocked> blocked_;
  bool is_held_ = false;
};

std::size_t index_of(const Account& account) noexcept {
  if (&account == &header().total) return record::kMaxCategories;
  return (reinterpret_cast<const char*>(&account) - reinterpret_cast<const char*>(header().categories.data())) /
         sizeof(record::CategoryEntry);
}

// What the ceiling has left beyond all promises.
std::int64_t room_in(const Account& account) noexcept {
  const record::Ceiling ceiling = shared::load(account.ceiling);
  if (!ceiling.is_set()) return INT64_MAX;
  const auto limit = static_cast<std::int64_t>(ceiling.bytes);
  bool& is_over = g_standings[index_of(account)].is_over;
  is_over = is_over && ceiling.action == Action::warn && account.settled > limit - limit / 8;
  return is_over ? INT64_MAX : limit - account.settled - account.promised;
}

bool refuses(record::Ceiling ceiling) noexcept { return ceiling.is_set() && ceiling.action != Action::warn; }

std::int64_t kept_free_in(const Account& account, Category category) noexcept {
  const bool applies = runtime() != nullptr && &account == &header().total && refuses(shared::load(account.ceiling));
  return applies ? runtime()->room_to_leave(category) : 0;
}

std::span<const Drift> drifts_in(const record::Ledger& ledger) noexcept {
  return std::span{ledger.drift}.first(shared::load(header().category_count));
}

void fold(record::Ledger& ledger, Category category) noexcept {
  Drift& drift = ledger.drift[record::index_of(category)];
  Account& own = account_of(category);
  Account& total = header().total;
  std::int64_t elsewhere = -drift.bytes;
  for (const Drift& any : drifts_in(ledger)) elsewhere += any.bytes;
  own.peak = std::max(own.peak, own.settled + drift.highest);
  total.peak = std::max(total.peak, total.settled + elsewhere + drift.highest);

  // Readers add `highest` to `settled`, so it goes first.
  const Drift folded = std::exchange(drift, Drift{.wanted = drift.wanted});
  shared::keep_order();
  for (Account* account : {&own, &total}) {
    shared::store(account->settled, account->settled + folded.bytes);
    account->promised -= folded.window;
  }
}

void fold_all(record::Ledger& ledger) noexcept {
  for (std::size_t index = 0; index < drifts_in(ledger).size(); ++index) {
    const Drift& drift = ledger.drift[index];
    if (drift.window != 0 || drift.bytes != 0 || drift.highest != 0) fold(ledger, static_cast<Category>(index));
  }
}

void promise(Drift& drift, Category category, std::int64_t needed) noexcept {
  drift.wanted = std::clamp(drift.wanted + drift.wanted / 32, kSmallestWindow, kLargestWindow);
  const std::int64_t in_total = room_in(header().total) - kept_free_in(header().total, category);
  const std::int64_t share = (std::min(room_in(account_of(category)), in_total) - needed) / 8;
  drift.window = std::max(needed, share < kSmallestWindow ? 0 : std::min(drift.wanted, share));
  account_of(category).promised += drift.window;
  header().total.promised += drift.window;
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

Verdict try_claim(ThreadState& thread, Claim claim, const Waived& waived = {}) noexcept {
  const Settling settling;
  if (!settling) return {Verdict::Fit::yes};
  fold(*thread.ledger, claim.category);
  for (const auto& [account, bytes] :
       {std::pair{&account_of(claim.category), claim.bytes}, std::pair{&header().total, claim.total_bytes}}) {
    const std::int64_t kept_free = kept_free_in(*account, claim.category);
    const std::int64_t room = room_in(*account) - kept_free;
    if (bytes <= 0 || bytes <= room || std::ranges::find(waived, account) != waived.end()) continue;
    // Every window might be unused, and as much again freed.
    const auto fit = bytes <= room + 2 * account->promised ? Verdict::Fit::unsure : Verdict::Fit::no;
    return {fit, account, account->settled, bytes, kept_free};
  }
  promise(drift_of(thread, claim.category), claim.category, std::max<std::int64_t>(claim.bytes, 0));
  return {Verdict::Fit::yes};
}

// Whether a runtime wants to make room and ask again, where that could help.
bool is_put_off(Category category, const Verdict& verdict) noexcept {
  const record::Ceiling ceiling = shared::load(verdict.passed->ceiling);
  if (ceiling.action == Action::warn || verdict.asked > static_cast<std::int64_t>(ceiling.bytes)) return false;
  if (runtime() != nullptr) return runtime()->will_ask_again(category);
  return g_standings[record::index_of(category)].will_ask_again && put_off_next_refusal(category, false);
}

}  // namespace

bool ask_if_room(ThreadState& thread, Claim claim) noexcept {
  return can_grow(drift_of(thread, claim.category), claim.bytes) || try_claim(thread, claim).fit == Verdict::Fit::yes;
}

bool slow::ask(ThreadState& thread, const stack::Caller& caller, Claim claim) noexcept {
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

void slow::settle(ThreadState& thread, Category category) noexcept {
  const Settling settling;
  if (!settling) return;
  fold(*thread.ledger, category);
  promise(drift_of(thread, category), category, 0);
}

bool pass_ceiling(ThreadState& thread, const stack::Caller& caller, Account& account, std::int64_t held,
                  std::int64_t asked, std::int64_t kept_free) noexcept {
  const record::Ceiling ceiling = shared::load(account.ceiling);
  if (!ceiling.is_set()) return true;
  const std::size_t index = index_of(account);
  if (ceiling.action == Action::warn) {
    const Settling settling;
    g_standings[index].is_over = true;
  } else {
    shared::add(account.refusals, 1);
  }
  if (!g_standings[index].is_silent) report_limit(thread, caller, {index, ceiling, held, asked, kept_free});
  return ceiling.action == Action::warn;
}

std::optional<std::int64_t> room_before_refusal(const Account& account) noexcept {
  const record::Ceiling ceiling = shared::load(account.ceiling);
  if (!refuses(ceiling)) return std::nullopt;
  return static_cast<std::int64_t>(ceiling.bytes) - shared::load(account.settled) - shared::load(account.promised);
}

void silence_refusals(Category category, bool silent) noexcept {
  g_standings[record::index_of(category)].is_silent = silent;
}

bool put_off_next_refusal(Category category, bool put_off) noexcept {
  return std::exchange(g_standings[record::index_of(category)].will_ask_again, put_off);
}

void settle_thread(ThreadState& thread) noexcept {
  const Settling settling;
  if (!settling) return;
  fold_all(*thread.ledger);
}

void settle_all() noexcept {
  const Settling settling;
  if (!settling) return;
  for (ThreadState* thread = newest_thread_state(); thread != nullptr; thread = thread->older)
    fold_all(*thread->ledger);
}

void reset_accounts_after_fork() noexcept {
  g_accounts_lock = {};
  settle_all();
  const auto restart = [](Account& account) {
    account = {.ceiling = account.ceiling, .settled = account.settled, .peak = account.settled};
  };
  restart(header().total);
  for (record::CategoryEntry& entry : header().categories) restart(entry.account);
  header().peak_snapshot_bytes = 0;
}

}  // namespace nmt::track
