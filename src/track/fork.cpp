#include "track/fork.h"

#include <new>
#include <utility>

#include "base/sizes.h"
#include "base/tables.h"
#include "stack/side_stack.h"
#include "track/accounts.h"
#include "track/backend.h"
#include "track/environment.h"
#include "track/fault_report.h"
#include "track/gate.h"
#include "track/ledger.h"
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
class Snapshot {
 public:
  Snapshot() noexcept : size_(record_bytes().size()), copy_(sys::map_pages(size_)) {
    if (copy_ == nullptr) return;
    sys::call(SYS_madvise, copy_, round_up(size_, sys::page_size()), arena::kPopulateWrite);
    std::copy_n(arena::g_base, size_, copy_);
    header_copy().used_bytes = static_cast<std::uint32_t>(size_);
  }
  ~Snapshot() {
    if (copy_ != nullptr) sys::call(SYS_munmap, copy_, size_);
  }
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;

  explicit operator bool() const noexcept { return copy_ != nullptr; }
  record::Header& header_copy() const noexcept { return *reinterpret_cast<record::Header*>(copy_); }
  std::span<const std::byte> bytes() const noexcept { return {copy_, size_}; }

 private:
  std::size_t size_;
  std::byte* copy_;
};

struct Forking {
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

void take_own_record(const std::optional<Snapshot>& snapshot) noexcept {
  if (!record_file::exists()) return become_child(header().process);
  record_file::disown();
  if (!*snapshot) {
    // Going on would count this process in its parent's record.
    sys::write_to_stderr("nmt: out of memory for the record of a forked child\n");
    sys::call(SYS_exit_group, 127);
  }
  become_child(snapshot->header_copy().process);
  if (record_file::create(snapshot->bytes()) != record_file::Outcome::made)
    arena::move_to_private_memory(snapshot->bytes());
}

void adopt(const std::optional<Snapshot>& snapshot, bool was_paused) noexcept {
  const SignalsBlocked blocked;
  tables::reset_lock_after_fork();
  stack::reset_side_stack_after_fork();
  regions::g_lock = {};
  reset_quarantine_after_fork();
  stack::on_side_stack([&] { take_own_record(snapshot); });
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
  { const Visit be_started_and_in_this_process; }
  // A fork in a signal handler that interrupted us cannot wait for anyone. Its child finds out by itself.
  if (t_state != nullptr && t_state->busy) return;
  // fork takes this lock next, and a thread that holds it may be about to allocate.
  _IO_list_lock();
  t_forking = new (t_forking_storage) Forking;
  if (record_file::exists()) t_forking->snapshot.emplace();
}

void after_fork_in_parent() noexcept {
  if (t_forking == nullptr) return;
  const sys::KeepErrno kept;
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
  std::optional<Snapshot> snapshot;
  if (record_file::exists()) snapshot.emplace();
  adopt(snapshot, false);
  add_blind_spot(
      "this process was forked without fork handlers, so what its parent did just afterwards may be counted here too");
}

}  // namespace nmt::track
