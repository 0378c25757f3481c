// What a host does to its own surroundings, where the tracker has to know of it.
#include "track/confinement.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>

#include "base/system.h"
#include "export.h"
#include "track/lifecycle.h"
#include "track/mappings.h"

#pragma weak __libc_single_threaded

namespace {

namespace sys = nmt::sys;
namespace track = nmt::track;
using nmt::seccomp::Arguments;

// Before 2.32, glibc does not tell.
bool is_single_threaded() noexcept { return &__libc_single_threaded != nullptr && __libc_single_threaded != 0; }

// libc too takes as many words as any call could have.
Arguments take_words(std::va_list& rest, std::size_t count) noexcept {
  Arguments words{};
  for (std::size_t i = 0; i < count; ++i) words[i] = va_arg(rest, long);
  return words;
}

template <class Install>
auto install_filter(long mode, long program, Install install) noexcept {
  nmt::seccomp::Filter* const filter = track::before_seccomp(mode, reinterpret_cast<const sock_fprog*>(program));
  const auto result = install();
  if (result < 0) nmt::seccomp::withdraw(filter);
  return result;
}

int after_limit(int result, int resource) noexcept {
  if (result == 0) track::after_setting_limit(resource);
  return result;
}

// A file that is put there on purpose is for messages. One that only happens to get the number may hold data.
int after_redirecting(int descriptor) noexcept {
  if (descriptor == STDERR_FILENO && !track::is_vfork_child()) sys::note_stderr();
  return descriptor;
}

FILE* after_reopening(FILE* stream) noexcept {
  if (stream != nullptr && stream == stderr) after_redirecting(fileno(stream));
  return stream;
}

}  // namespace

NMT_EXPORT int prctl(int option, ...) noexcept {
  std::va_list rest;
  va_start(rest, option);
  const Arguments words = take_words(rest, 4);
  va_end(rest);
  const auto pass_on = [&] { return NMT_NEXT(prctl)(option, words[0], words[1], words[2], words[3]); };
  return option == PR_SET_SECCOMP ? install_filter(static_cast<int>(words[0]), words[1], pass_on) : pass_on();
}

NMT_EXPORT long syscall(long number, ...) noexcept {
  std::va_list rest;
  va_start(rest, number);
  const Arguments words = take_words(rest, 6);
  va_end(rest);
  const auto pass_on = [&] {
    return NMT_NEXT(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
  };
  const auto pointer = [&](int index) { return reinterpret_cast<void*>(words[index]); };
  const auto size = [&](int index) { return static_cast<std::size_t>(words[index]); };
  const auto integer = [&](int index) { return static_cast<int>(words[index]); };
  switch (number) {
    case SYS_mmap:
      return sys::with_errno(
          track::map(NMT_CALLER, {pointer(0), size(1), integer(2), integer(3), integer(4), words[5]}));
    case SYS_munmap: return sys::with_errno(track::unmap(pointer(0), size(1)));
    case SYS_mprotect: return sys::with_errno(track::protect(NMT_CALLER, pointer(0), size(1), integer(2)));
    case SYS_pkey_mprotect:
      return sys::with_errno(track::protect(NMT_CALLER, pointer(0), size(1), integer(2), integer(3)));
    case SYS_mremap:
      return sys::with_errno(track::remap(NMT_CALLER, pointer(0), size(1), size(2), integer(3), pointer(4)));
    case SYS_prctl: return integer(0) == PR_SET_SECCOMP ? install_filter(integer(1), words[2], pass_on) : pass_on();
    case SYS_seccomp:
      if (integer(0) == SECCOMP_SET_MODE_FILTER) return install_filter(SECCOMP_MODE_FILTER, words[2], pass_on);
      return integer(0) == SECCOMP_SET_MODE_STRICT ? install_filter(SECCOMP_MODE_STRICT, 0, pass_on) : pass_on();
    case SYS_execve:
      return execve(static_cast<char*>(pointer(0)), static_cast<char**>(pointer(1)), static_cast<char**>(pointer(2)));
    case SYS_pivot_root: track::before_losing_files(); return pass_on();
    case SYS_exit:
    case SYS_exit_group:
      if (number == SYS_exit_group || is_single_threaded()) track::finish(integer(0));
      return pass_on();
    default: return pass_on();
  }
}

NMT_EXPORT int chroot(const char* path) noexcept {
  track::before_losing_files();
  return NMT_NEXT(chroot)(path);
}

NMT_EXPORT int setrlimit(__rlimit_resource_t resource, const rlimit* limit) noexcept {
  return after_limit(NMT_NEXT(setrlimit)(resource, limit), resource);
}
NMT_EXPORT int setrlimit64(__rlimit_resource_t resource, const rlimit64* limit) noexcept {
  return after_limit(NMT_NEXT(setrlimit64)(resource, limit), resource);
}
NMT_EXPORT int prlimit(pid_t pid, __rlimit_resource resource, const rlimit* limit, rlimit* old) noexcept {
  return after_limit(NMT_NEXT(prlimit)(pid, resource, limit, old), resource);
}
NMT_EXPORT int prlimit64(pid_t pid, __rlimit_resource resource, const rlimit64* limit, rlimit64* old) noexcept {
  return after_limit(NMT_NEXT(prlimit64)(pid, resource, limit, old), resource);
}

NMT_EXPORT int dup2(int from, int to) noexcept { return after_redirecting(NMT_NEXT(dup2)(from, to)); }
NMT_EXPORT int dup3(int from, int to, int flags) noexcept { return after_redirecting(NMT_NEXT(dup3)(from, to, flags)); }
NMT_EXPORT FILE* freopen(const char* path, const char* mode, FILE* stream) {
  return after_reopening(NMT_NEXT(freopen)(path, mode, stream));
}
NMT_EXPORT FILE* freopen64(const char* path, const char* mode, FILE* stream) {
  return after_reopening(NMT_NEXT(freopen64)(path, mode, stream));
}
