// The start of the process, its forks and its exit.
#include <unistd.h>

#include <cstdlib>

#include "base/system.h"
#include "export.h"
#include "options/options.h"
#include "track/arena.h"
#include "track/fork.h"
#include "track/lifecycle.h"

NMT_EXPORT int __register_atfork(void (*prepare)(), void (*parent)(), void (*child)(), void* owner) noexcept;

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
  track::finish(status);
}

// libc registers the running of destructors after this, so at_exit comes after all of them.
[[gnu::constructor]] void begin() noexcept {
  const nmt::sys::KeepErrno kept;
  track::start_from_environment();
  watch_forks();
  on_exit(at_exit, nullptr);
  if (const std::string_view owner = track::record_owner(); !owner.empty()) {
    setenv(nmt::options::kOwnerVariable, owner.data(), 1);
  }
}

}  // namespace

NMT_EXPORT int __register_atfork(void (*prepare)(), void (*parent)(), void (*child)(), void* owner) noexcept {
  watch_forks();
  return NMT_NEXT(__register_atfork)(prepare, parent, child, owner);
}

NMT_EXPORT void _exit(int status) {
  track::finish(status);
  for (;;) nmt::sys::call(SYS_exit_group, status);
}

NMT_EXPORT void _Exit(int status) noexcept { _exit(status); }
