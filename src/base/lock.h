// Locks that work before libc is ready, and that a forked child can reset.
#pragma once

#include <linux/futex.h>

#include <climits>
#include <csignal>
#include <cstdint>

#include "base/shared.h"
#include "base/system.h"

namespace nmt {

inline constexpr int kSleepsPerSecond = 20'000;

// Spins for a moment, then naps. False if `is_done` still fails after that many naps.
template <class IsDone>
bool wait_until(IsDone is_done, long most_sleeps = LONG_MAX) noexcept {
  constexpr long kSpins = 200;
  for (long sleeps = -kSpins; !is_done(); ++sleeps) {
    if (sleeps == most_sleeps) return false;
    sleeps < 0 ? processor::relax() : sys::sleep_microseconds(1'000'000 / kSleepsPerSecond);
  }
  return true;
}

class Lock {
 public:
  bool try_lock() noexcept {
    State expected = State::open;
    return shared::replace(state_, expected, State::held);
  }
  void lock() noexcept {
    if (!try_lock()) [[unlikely]]
      wait();
  }
  void unlock() noexcept {
    if (shared::exchange(state_, State::open) == State::contended) sys::call(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1);
  }

 private:
  enum class State : std::uint32_t { open, held, contended };

  [[gnu::noinline]] void wait() noexcept {
    for (int spin = 0; spin < 100; ++spin) {
      processor::relax();
      if (shared::load(state_) == State::open && try_lock()) return;
    }
    while (shared::exchange(state_, State::contended) != State::open) {
      sys::call(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, State::contended, 0);
    }
  }

  State state_ = State::open;
};

// Nests at no cost. The last to end restores the mask, whichever began first.
class SignalsBlocked {
 public:
  SignalsBlocked() noexcept {
    // libc's own two, 32 and 33, stay open: setuid waits for every thread to take one.
    const std::uint64_t all = ~(std::uint64_t{3} << 31);
    if (t_depth == 0) sys::call(SYS_rt_sigprocmask, SIG_BLOCK, &all, &t_before, sizeof all);
    ++t_depth;
  }
  ~SignalsBlocked() {
    if (--t_depth == 0) sys::call(SYS_rt_sigprocmask, SIG_SETMASK, &t_before, 0, sizeof t_before);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  static inline constinit thread_local int t_depth = 0;
  static inline constinit thread_local std::uint64_t t_before = 0;
};

// Holds a lock with signals blocked: no handler can ask for it again, or park the thread that holds it.
class Exclusive {
 public:
  explicit Exclusive(Lock& lock) noexcept : lock_(lock) { lock_.lock(); }
  ~Exclusive() { lock_.unlock(); }
  Exclusive(const Exclusive&) = delete;
  Exclusive& operator=(const Exclusive&) = delete;

 private:
  SignalsBlocked blocked_;
  Lock& lock_;
};

}  // namespace nmt
