#include "track/thread_state.h"

#include "base/lock.h"
#include "base/tables.h"
#include "track/history.h"
#include "track/ledger.h"

namespace nmt::track {
namespace {

constinit Lock g_states_lock;
ThreadState* g_newest_state = nullptr;
ThreadState* g_first_idle = nullptr;
ThreadState* g_unfinished = nullptr;  // kept for the next try, when the record had no room for its ledger

ThreadState* make_thread_state() noexcept {
  if (g_unfinished == nullptr) g_unfinished = tables::allocate_array<ThreadState>(1);
  ThreadState* const thread = g_unfinished;
  if (thread == nullptr || !thread->memo.start() || !open_ledger(*thread)) return nullptr;
  g_unfinished = nullptr;
  thread->cache.start();
  thread->place_mask = g_place_mask;
  thread->older = g_newest_state;
  shared::store(g_newest_state, thread);
  return thread;
}

void make_idle(ThreadState& thread) noexcept {
  shared::store(thread.in_use, false);
  thread.next_idle = g_first_idle;
  g_first_idle = &thread;
}

}  // namespace

ThreadState* take_thread_state() noexcept {
  const Exclusive exclusive{g_states_lock};
  ThreadState* const thread = g_first_idle != nullptr ? g_first_idle : make_thread_state();
  if (thread == nullptr) return nullptr;
  g_first_idle = thread->next_idle;
  look_at_clock_soon(*thread);
  // A full fence: a thread that pauses the others either sees this one, or is seen by it.
  shared::exchange(thread->in_use, true);
  return thread;
}

void give_back(ThreadState& thread) noexcept {
  const Exclusive exclusive{g_states_lock};
  make_idle(thread);
}

ThreadState* newest_thread_state() noexcept { return shared::load(g_newest_state); }

void reset_thread_states_after_fork(const ThreadState* also_kept) noexcept {
  g_states_lock = {};
  g_first_idle = nullptr;
  g_unfinished = nullptr;
  for (ThreadState* thread = g_newest_state; thread != nullptr; thread = thread->older) {
    if (thread == t_state) continue;
    thread->busy = false;
    if (thread != also_kept) make_idle(*thread);
  }
}

}  // namespace nmt::track
