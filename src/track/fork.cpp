#include "track/fork.h"

#include <new>
#include <utility>

#include "base/tables.h"
#include "stack/side_stack.h"
#include "track/accounts.h"
#include "track/backend.h"
#include "track/environment.h"
#include "track/fault_report.h"
#include "track/gate.h"
#include "track/ledger.h"
#include "track/notice.h"
#include "track/quarantine.h"
#include "track/record_file.h"
#include "track/regions.h"
#include "track/thread_stacks.h"

extern "C" {
void _IO_list_lock() noexcept;
void _IO_list_unlock() noexcept;
void _IO_list_resetlock() noexcept;
}

namespace nmt::track {
namespace {

// The parent's threads go on writing the shared record, so the child needs a copy from before the fork.
struct Snapshot {
  Snapshot() noexcept : no_growth(arena::growth_lock()) {}

  Exclusive no_growth;
  std::optional<record_file::Bequest> in_file;
  std::optional<arena::Copy> in_memory;  // where no file can be had
};

// Before 2.36, glibc runs our handler with its lock held, and a registration may be waiting for that. So this gives up.
bool keep_registrations_out() noexcept {
  return wait_until([] { return g_registration_lock.try_lock(); }, kSleepsPerSecond);
}

struct Forking {
  bool holds_registration_lock = keep_registrations_out();
  Pause pause{nullptr};
  std::optional<Snapshot> snapshot;
};
alignas(Forking) constinit thread_local std::byte t_forking_storage[sizeof(Forking)]{};
constinit thread_local Forking* t_forking = nullptr;

void become_child(record::Process& process) noexcept {
  process.parent_pid = std::exchange(process.pid, static_cast<pid_t>(sys::call(SYS_getpid)));
  process.start_ticks = environment::start_ticks();
  process.state = record::State::running;
  process.status = -1;
}

void take_own_record(Snapshot& snapshot) noexcept {
  record_file::disown();
  if (snapshot.in_file && snapshot.in_file->become_record()) {
    become_child(header().process);
    record_file::create(record_bytes(), snapshot.in_file->descriptor());
    return;
  }
  arena::Copy& copy = snapshot.in_memory ? *snapshot.in_memory : snapshot.in_memory.emplace();
  // A process that is past its limit on address space can map nothing.
  if (snapshot.in_file)
    sys::call(SYS_pread64, snapshot.in_file->descriptor(), copy.bytes().data(), copy.bytes().size(), 0);
  become_child(reinterpret_cast<record::Header*>(copy.bytes().data())->process);
  if (record_file::create(copy.bytes()) != record_file::Outcome::made) copy.replace_record();
}

void adopt(std::optional<Snapshot>& snapshot, bool was_paused) noexcept {
  const SignalsBlocked blocked;
  tables::reset_lock_after_fork();
  stack::reset_side_stack_after_fork();
  regions::g_lock = {};
  g_registration_lock = {};
  lone_blocks::reset_lock_after_fork();
  reset_quarantine_after_fork();
  stack::on_side_stack([&] { snapshot ? take_own_record(*snapshot) : become_child(header().process); });
  snapshot.reset();
  if (!was_paused) finish_abandoned_moves();
  backend::reset_after_fork();
  reset_gate_after_fork(was_paused);
  forget_faults_after_fork();
  reset_accounts_after_fork();
  if (was_paused) drop_other_stacks_after_fork(Visit{}.thread());
}

void end_forking() noexcept { std::exchange(t_forking, nullptr)->~Forking(); }

}  // namespace

void before_fork() noexcept {
  {
    const Visit be_started_and_in_this_process;
  }
  // A fork in a signal handler that interrupted us cannot wait for anyone. Its child finds out by itself.
  if (t_state != nullptr && t_state->busy) return;
  // fork takes this lock next, and a thread that holds it may be about to allocate.
  _IO_list_lock();
  t_forking = new (t_forking_storage) Forking;
  notice::share_with_children();
  if (!arena::is_in_file()) return;
  Snapshot& snapshot = t_forking->snapshot.emplace();
  if (!snapshot.in_file.emplace()) {
    snapshot.in_file.reset();
    snapshot.in_memory.emplace();
  }
}

void after_fork_in_parent() noexcept {
  if (t_forking == nullptr) return;
  const sys::KeepErrno kept;
  if (t_forking->holds_registration_lock) g_registration_lock.unlock();
  end_forking();
  _IO_list_unlock();
}

void after_fork_in_child() noexcept {
  if (t_forking == nullptr) return;
  _IO_list_resetlock();
  adopt(t_forking->snapshot, true);
  end_forking();
}

void adopt_unannounced_fork() noexcept {
  const SignalsBlocked blocked;
  arena::growth_lock() = {};
  std::optional<Snapshot> snapshot;
  if (arena::is_in_file()) snapshot.emplace().in_memory.emplace();
  adopt(snapshot, false);
  add_blind_spot(
      "this process was forked without fork handlers, so what its parent did just afterwards may be counted here too");
}

}  // namespace nmt::track
