// The start of the process, its forks and its exit.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "base/system.h"
#include "export.h"
#include "track/children.h"
#include "track/exit_scan.h"
#include "track/fork.h"
#include "track/lifecycle.h"
#include "track/other_heaps.h"

NMT_EXPORT int __register_atfork(void (*prepare)(), void (*parent)(), void (*child)(), void* owner) noexcept;
// What at_quick_exit calls. Its handlers are told the status.
extern "C" int __cxa_at_quick_exit(void (*handler)(void*, int status), void* owner) noexcept;

namespace {

namespace track = nmt::track;

// Ours come first, so they run last before a fork and first after it, and the host's handlers can allocate.
void watch_forks() noexcept {
  static bool is_watching = false;
  if (nmt::shared::exchange(is_watching, true)) return;
  NMT_NEXT(__register_atfork)(track::before_fork, track::after_fork_in_parent, track::after_fork_in_child, nullptr);
}

void at_exit(int status, void* /*argument*/) {
  track::check_before_exit(NMT_CALLER);
  const int judged = track::scan_at_exit(status);
  track::finish(judged);
  // libc lets a handler call exit, and goes on from there to flush the streams.
  if (judged != status) std::exit(judged);
}

void at_quick_exit(void* /*argument*/, int status) {
  const int judged = track::scan_at_exit(status);
  track::finish(judged);
  if (judged != status) _exit(judged);
}

// libc registers the running of destructors after this, so at_exit comes after all of them.
[[gnu::constructor]] void begin() noexcept {
  const nmt::sys::KeepErrno kept;
  track::start_from_environment();
  watch_forks();
  on_exit(at_exit, nullptr);
  __cxa_at_quick_exit(at_quick_exit, nullptr);
  track::prepare_exit_scan();
  track::settle_environment();
}

}  // namespace

NMT_EXPORT int __register_atfork(void (*prepare)(), void (*parent)(), void (*child)(), void* owner) noexcept {
  watch_forks();
  track::g_registration_lock.lock();
  const int error = NMT_NEXT(__register_atfork)(prepare, parent, child, owner);
  track::g_registration_lock.unlock();
  return error;
}

// AddressSanitizer asks for these just before it would refuse to run behind us.
NMT_EXPORT const char* __asan_default_options() {
  track::make_way_for_sanitizer();
  const auto next = NMT_NEXT(__asan_default_options);
  return next != nullptr ? next() : "";
}

NMT_EXPORT void _exit(int status) {
  status = track::scan_at_exit(status);
  track::finish(status);
  for (;;) nmt::sys::call_for_host(SYS_exit_group, status);
}

NMT_EXPORT void _Exit(int status) noexcept { _exit(status); }

// libc's ends the parent by an _exit that cannot be intercepted, which would look like a kill.
NMT_EXPORT int daemon(int keeps_directory, int keeps_streams) noexcept {
  const pid_t child = fork();
  if (child > 0) _exit(0);
  if (child < 0 || setsid() < 0) return -1;
  if (keeps_directory == 0) nmt::sys::call_for_host(SYS_chdir, "/");
  if (keeps_streams != 0) return 0;
  const auto null =
      static_cast<int>(nmt::sys::with_errno(nmt::sys::call_for_host(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR)));
  struct stat status{};
  if (null < 0 || fstat(null, &status) != 0) return -1;
  for (int stream = 0; S_ISCHR(status.st_mode) && stream <= STDERR_FILENO; ++stream) dup2(null, stream);
  if (null > STDERR_FILENO) nmt::sys::call_for_host(SYS_close, null);
  return static_cast<int>(nmt::sys::with_errno(S_ISCHR(status.st_mode) ? 0 : -ENODEV));
}
