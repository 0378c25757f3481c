#include "process/pause.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>

#include "base/kernel_text.h"
#include "base/system.h"
#include "process/error.h"
#include "process/mappings.h"

namespace nmt::process {
namespace {

constexpr std::chrono::seconds kLongestWaitForStop{10};

std::string thread_status(pid_t pid, pid_t thread) {
  return try_read_file(fmt::format("/proc/{}/task/{}/status", pid, thread)).value_or("");
}

bool thread_has_ended(pid_t pid, pid_t thread) {
  const std::string status = thread_status(pid, thread);
  const std::string_view state = field(status, "State:\t").value_or("X");
  return state.starts_with('Z') || state.starts_with('X');
}

[[noreturn]] void explain_denial(pid_t pid, pid_t thread) {
  if (const std::uint64_t tracer = number_field(thread_status(pid, thread), "TracerPid:").value_or(0); tracer != 0) {
    fail("cannot pause process {}: process {} is tracing it with ptrace; detach that debugger or let that scan end",
         pid, tracer);
  }
  const auto scope = leading_number(try_read_file("/proc/sys/kernel/yama/ptrace_scope").value_or("")).value_or(0);
  if (scope == 3)
    fail("cannot pause process {}: kernel.yama.ptrace_scope is 3, which forbids ptrace until a reboot", pid);
  fail(
      "cannot pause process {}: ptrace is denied{}. To allow it, run nmt as root (sudo), or set "
      "`sysctl kernel.yama.ptrace_scope=0` for your own processes; in a container, add `--cap-add SYS_PTRACE`",
      pid, scope != 0 ? fmt::format(", as kernel.yama.ptrace_scope is {}", scope) : "");
}

}  // namespace

Pause::Pause(pid_t pid) : pid_(pid) {
  // If the terminal suspended us, the process would stay stopped meanwhile.
  for (const int signal : {SIGTSTP, SIGTTIN, SIGTTOU}) own_handlers_[signal] = std::signal(signal, SIG_IGN);
  try {
    // A thread can start another until it has stopped.
    for (std::vector<pid_t> fresh; !(fresh = seize_new_threads()).empty();) {
      for (const pid_t thread : fresh) wait_until_stopped(thread);
    }
    if (threads_.empty()) fail("process {} has ended", pid);
  } catch (...) {
    resume();
    throw;
  }
}

std::vector<pid_t> Pause::seize_new_threads() {
  std::vector<pid_t> fresh;
  for (const pid_t thread : list_threads(pid_)) {
    if (seized_.contains(thread)) continue;
    if (ptrace(PTRACE_SEIZE, thread, 0, 0) == 0) {
      ptrace(PTRACE_INTERRUPT, thread, 0, 0);
    } else if (!thread_has_ended(pid_, thread)) {
      explain_denial(pid_, thread);
    }
    // One that has ended is listed too, as it may have started another first.
    seized_[thread] = 0;
    fresh.push_back(thread);
  }
  return fresh;
}

void Pause::wait_until_stopped(pid_t thread) {
  siginfo_t event{};
  for (long nap = 20;; nap = std::min(nap * 2, 1000L)) {
    // With WNOWAIT, a signal that the thread stopped for stays its own if we are killed.
    if (waitid(P_PID, thread, &event, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) != 0) return;
    if (event.si_pid != 0) break;
    if (nap == 1000 && thread_has_ended(pid_, thread)) return;
    if (std::chrono::steady_clock::now() - began_ > kLongestWaitForStop) {
      fail("thread {} of process {} did not stop within {} s: it is frozen, or waits for a device", thread, pid_,
           kLongestWaitForStop.count());
    }
    sys::sleep_microseconds(nap);
  }
  std::optional<StoppedThread> stopped = take_registers(thread);
  if (!stopped) return;
  if (event.si_status >> 8 != PTRACE_EVENT_STOP) seized_[thread] = event.si_status;
  threads_.push_back(std::move(*stopped));
}

std::chrono::microseconds Pause::resume() {
  for (const auto& [thread, signal] : std::exchange(seized_, {})) {
    // One that ended while it was ours lingers until we have seen that.
    if (ptrace(PTRACE_DETACH, thread, 0, signal) != 0) waitpid(thread, nullptr, WNOHANG | __WALL);
  }
  for (const auto& [signal, handler] : std::exchange(own_handlers_, {})) std::signal(signal, handler);
  return std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::steady_clock::now() - began_);
}

}  // namespace nmt::process
