#include "track/gate.h"

#include <linux/membarrier.h>
#include <pthread.h>

#include <climits>
#include <utility>

#include "track/accounts.h"
#include "track/backend.h"
#include "track/fork.h"
#include "track/lifecycle.h"
#include "track/thread_stacks.h"

namespace nmt::track {

Gate g_gate;

namespace {

struct Keeper {
  Lock pause_lock;
  bool paused = false;
  bool always_shut = false;
  bool can_fence = false;
  std::uint32_t applied_epoch = 1;
  pthread_key_t end_key = 0;
  // Shared by the threads for which no state can be made.
  Lock spare_lock;
  ThreadState* spare = nullptr;
};
constinit Keeper g_keeper;

struct ThisThread {
  std::uint8_t destructor_rounds = 0;  // left before the last
  std::uint8_t borrowed = 0;
  bool is_watched = false;
  bool has_ended = false;
  bool is_pausing = false;
  bool holds_spare = false;
};
constinit thread_local ThisThread t_this;

void open_gate() noexcept { shared::store(g_gate.open_epoch, g_keeper.always_shut ? 0 : g_keeper.applied_epoch); }

void fence_all_threads() noexcept {
  if (g_keeper.can_fence && sys::call(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0) {
    return;
  }
  // No processor holds a store back for this long.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  sys::sleep_microseconds(200);
}

void pass_gate(ThreadState& thread) noexcept {
  for (;;) {
    shared::store(thread.busy, true);
    shared::keep_order();
    if (!shared::load(g_keeper.paused) || !can_pause()) return;
    leave(thread);
    const Exclusive wait_for_the_pause_to_end{g_keeper.pause_lock};
  }
}

// A ceiling has changed, so no thread may go on using a window that was granted under the old one.
void apply_control(ThreadState& thread) noexcept {
  const Pause pause{&thread};
  g_keeper.applied_epoch = shared::load(header().control_epoch);
  if (pause.is_complete()) settle_all();
}

void watch_end() noexcept {
  // With many keys in use, this allocates.
  if (!std::exchange(t_this.is_watched, true)) pthread_setspecific(g_keeper.end_key, &t_this);
}

void end_thread(void* /*key_value*/) noexcept {
  // Other keys' destructors still allocate and free, so ask to be called again.
  if (t_this.destructor_rounds-- > 0) {
    pthread_setspecific(g_keeper.end_key, &t_this);
    return;
  }
  t_this.has_ended = true;
  {
    const Visit visit;
    end_thread_stack(visit.thread());
    settle_thread(visit.thread());
    visit.thread().cache.flush();
    backend::end_thread();
  }
  if (ThreadState* const own = std::exchange(t_state, nullptr)) give_back(*own);
}

}  // namespace

void Visit::enter_slowly() noexcept {
  const sys::KeepErrno kept;
  if (!shared::load(g_gate.is_this_process)) has_started() ? adopt_unannounced_fork() : start_from_environment();
  choose_state();
  pass_gate(*thread_);
  if (can_pause() && shared::load(header().control_epoch) != shared::load(g_keeper.applied_epoch))
    apply_control(*thread_);
}

void Visit::choose_state() noexcept {
  if (t_state == nullptr && !t_this.has_ended && t_this.borrowed == 0) {
    const SignalsBlocked blocked;
    if (t_state == nullptr) t_state = take_thread_state();
    if (t_state != nullptr) watch_end();
  }
  thread_ = t_state;
  if (thread_ != nullptr && !thread_->busy) return;

  ++t_this.borrowed;
  tenure_ = Tenure::borrowed;
  thread_ = take_thread_state();
  if (thread_ != nullptr) return;
  tenure_ = t_this.holds_spare ? Tenure::spare_again : Tenure::spare;
  if (tenure_ == Tenure::spare) spare_held_.emplace(g_keeper.spare_lock);
  t_this.holds_spare = true;
  thread_ = g_keeper.spare;
}

void Visit::leave_borrowed() noexcept {
  if (tenure_ != Tenure::spare_again) leave(*thread_);
  --t_this.borrowed;
  if (tenure_ == Tenure::borrowed) give_back(*thread_);
  if (tenure_ == Tenure::spare) t_this.holds_spare = false;
}

bool is_nested() noexcept { return t_this.borrowed > (t_state != nullptr ? 0 : 1); }

bool can_pause() noexcept { return !is_nested() && !t_this.is_pausing; }

Pause::Pause(ThreadState* self) noexcept {
  if (self != nullptr) leave(*self);
  g_keeper.pause_lock.lock();
  t_this.is_pausing = true;
  shared::store(g_gate.open_epoch, 0);
  shared::exchange(g_keeper.paused, true);

  bool fenced = false;
  for (const ThreadState* other = newest_thread_state(); other != nullptr; other = other->older) {
    if (other == self || other == t_state || !shared::load(other->in_use)) continue;
    // The spare is entered under a lock, which is fence enough.
    if (other != g_keeper.spare && !std::exchange(fenced, true)) fence_all_threads();
    complete_ = complete_ && wait_until([&] { return !shared::load(other->busy); }, kSleepsPerSecond);
  }
  if (self != nullptr) shared::store(self->busy, true);
}

Pause::~Pause() {
  shared::store(g_keeper.paused, false);
  open_gate();
  t_this.is_pausing = false;
  g_keeper.pause_lock.unlock();
}

bool start_gate(bool always_shut) noexcept {
  g_keeper.always_shut = always_shut;
  // Registering is instant only while there is one thread. It lasts across fork.
  g_keeper.can_fence = sys::call(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
  g_keeper.spare = take_thread_state();
  if (g_keeper.spare == nullptr || pthread_key_create(&g_keeper.end_key, end_thread) != 0) return false;
  sys::call(SYS_madvise, &g_gate, sizeof g_gate, MADV_WIPEONFORK);
  header().control_epoch = g_keeper.applied_epoch;
  open_gate();
  shared::store(g_gate.is_this_process, true);
  return true;
}

void reset_gate_after_fork(bool is_paused) noexcept {
  reset_thread_states_after_fork(g_keeper.spare);
  g_keeper.spare_lock = {};
  if (!is_paused) {
    g_keeper.pause_lock = {};
    g_keeper.paused = false;
    open_gate();
  }
  shared::store(g_gate.is_this_process, true);
}

void watch_thread_end() noexcept {
  t_this.destructor_rounds = PTHREAD_DESTRUCTOR_ITERATIONS - 1;
  watch_end();
}

}  // namespace nmt::track
