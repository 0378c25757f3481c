#include "track/confinement.h"

#include <linux/seccomp.h>

#include "stack/exports.h"
#include "stack/side_stack.h"
#include "stack/symbols.h"
#include "track/backend.h"
#include "track/gate.h"
#include "track/lifecycle.h"

namespace nmt::track {
namespace {

seccomp::Program readable_program(const sock_fprog* given) noexcept {
  const auto is_readable = [](const void* word) { return sys::is_readable(reinterpret_cast<std::uintptr_t>(word)); };
  // An earlier filter may forbid the test. Libraries probe for seccomp with a null pointer.
  const bool can_test = is_readable(static_cast<const void*>(&given));
  if (given == nullptr || (can_test && !is_readable(given))) return {};
  if (given->filter == nullptr || given->len == 0 || given->len > BPF_MAXINSNS) return {};
  if (can_test && !(is_readable(given->filter) && is_readable(given->filter + given->len - 1))) return {};
  return {given->filter, given->len};
}

bool lets_us_read_files(seccomp::Program program) noexcept {
  return seccomp::passes(program, SYS_openat, {AT_FDCWD, 0, O_RDONLY | O_NONBLOCK | O_CLOEXEC, 0600}) &&
         seccomp::passes(program, SYS_fstat, {}) && seccomp::passes(program, SYS_pread64, {}) &&
         seccomp::passes(program, SYS_rt_sigprocmask, {-1, 0, 0, 8});
}

}  // namespace

void before_losing_files() noexcept {
  if (is_vfork_child()) return;
  const Visit visit;
  if (!can_pause()) return;
  // No entry can be freed during a pause. The loader's lock would do too, but a forked child may find it held.
  const Pause pause{&visit.thread()};
  stack::on_side_stack([] {
    for (const link_map* entry = _r_debug.r_map; entry != nullptr; entry = entry->l_next) {
      stack::Module* const module = stack::module_of(*entry);
      if (module != nullptr && module->role != stack::Role::tracker) stack::has_full_symbols(*module);
    }
  });
}

seccomp::Filter* before_seccomp(long mode, const sock_fprog* program) noexcept {
  // Its filter does not bind the parent, whose memory this is.
  if (is_vfork_child()) return nullptr;
  const seccomp::Program filter = mode == SECCOMP_MODE_STRICT ? seccomp::strict_mode() : readable_program(program);
  if (filter.empty()) return nullptr;
  if (!lets_us_read_files(filter)) before_losing_files();
  const Visit visit;
  sys::is_stderr_for_messages();
  return seccomp::add(filter);
}

void after_setting_limit(int resource) noexcept {
  if ((resource != RLIMIT_AS && resource != RLIMIT_DATA) || is_vfork_child()) return;
  const Visit visit;
  arena::fit_address_limit();
  backend::read_limits();
}

}  // namespace nmt::track
