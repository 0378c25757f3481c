// The way into the tracker. A thread marks its own state busy and then looks at the gate, with no atomic operation.
// Whoever needs the others out, for a fork or an exact sum, shuts the gate, has the kernel fence every thread, and
// waits until none is busy.
#pragma once

#include <optional>

#include "base/lock.h"
#include "track/arena.h"
#include "track/thread_state.h"

namespace nmt::track {

// The kernel zeroes this page in a forked child, which shuts the gate even after a fork that runs no handlers.
struct alignas(processor::kLargestPageSize) Gate {
  // A load waits for a recent store to the same offset of another page, and a ThreadState may start one.
  std::array<std::byte, 3072> unused;
  // Open while it equals the record's control_epoch, so a change from outside shuts it too.
  std::uint32_t open_epoch;
  bool is_this_process;
};
[[gnu::visibility("hidden")]] extern Gate g_gate;

// The thread's state, now busy; or null, and then only a Visit gets in.
[[gnu::always_inline]] inline ThreadState* enter_quickly() noexcept {
  ThreadState* const thread = t_state;
  if (thread == nullptr || thread->busy) [[unlikely]]
    return nullptr;
  shared::store(thread->busy, true, __ATOMIC_RELAXED);
  shared::keep_order();
  if (shared::load(g_gate.open_epoch) == shared::load(header().control_epoch)) [[likely]]
    return thread;
  shared::store(thread->busy, false);
  return nullptr;
}

[[gnu::always_inline]] inline void leave(ThreadState& thread) noexcept { shared::store(thread.busy, false); }

// Gets in whatever the circumstances: before the start, after a fork, in a signal handler, after the thread's end.
class Visit {
 public:
  Visit() noexcept : thread_(enter_quickly()) {
    if (thread_ == nullptr) enter_slowly();
  }
  ~Visit() { tenure_ == Tenure::own ? leave(*thread_) : leave_borrowed(); }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

  ThreadState& thread() const noexcept { return *thread_; }

 private:
  enum class Tenure : std::uint8_t { own, borrowed, spare, spare_again };

  void enter_slowly() noexcept;
  void choose_state() noexcept;
  void leave_borrowed() noexcept;

  ThreadState* thread_;
  Tenure tenure_ = Tenure::own;
  std::optional<Exclusive> spare_held_;
};

// Whether this thread is inside the tracker twice over, as in a signal handler that interrupted a malloc.
bool is_nested() noexcept;

// False when this thread is nested, or holds a Pause already.
bool can_pause() noexcept;

// Keeps all other threads out of the tracker while it lives. Hold no lock of the tracker when making one.
class Pause {
 public:
  // `self` is the caller's busy state, if it is inside.
  explicit Pause(ThreadState* self) noexcept;
  ~Pause();
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;

  // False if a thread stayed inside for seconds, as one does that a collector has suspended there.
  bool is_complete() const noexcept { return complete_; }

 private:
  SignalsBlocked blocked_;
  bool complete_ = true;
};

// With `always_shut`, every call takes a Visit: that is where the debugging options do their work.
bool start_gate(bool always_shut) noexcept;
void reset_gate_after_fork(bool is_paused) noexcept;

// Call as a thread starts, so that its state is given back only after its last destructor.
void watch_thread_end() noexcept;

}  // namespace nmt::track
