#include "base/system.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <ctime>

#include "base/lock.h"
#include "base/seccomp.h"
#include "base/shared.h"

namespace nmt::sys {
namespace {

struct StandardError {
  dev_t device = 0;
  ino_t inode = 0;
  bool is_for_messages = true;
};
constinit StandardError g_stderr;

long status_of_stderr(struct stat& status) noexcept {
  const long result = call(SYS_fstat, STDERR_FILENO, &status);
  return result != -EPERM ? result : call(SYS_newfstatat, STDERR_FILENO, "", &status, AT_EMPTY_PATH);
}

std::int64_t in_ms(timespec time) noexcept { return time.tv_sec * 1000 + time.tv_nsec / 1'000'000; }

std::int64_t clock_ms(clockid_t clock) noexcept {
  timespec now{};
  clock_gettime(clock, &now);
  return in_ms(now);
}

}  // namespace

long call_if_allowed(long number, const std::array<long, 6>& words) noexcept {
  if (!seccomp::allows(number, words)) return -EPERM;
  return processor::system_call(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

std::size_t page_size() noexcept { return static_cast<std::size_t>(getpagesize()); }

std::uint64_t limit_on(int resource) noexcept {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  call(SYS_prlimit64, 0, resource, 0, &limit);
  return limit.rlim_cur;
}

std::byte* map_pages(std::size_t size, int protection) noexcept {
  const long start = call(SYS_mmap, 0, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return failed(start) ? nullptr : reinterpret_cast<std::byte*>(start);
}

bool is_readable(std::uintptr_t address) noexcept {
  // The kernel reads the set before it finds that the operation makes no sense.
  return address >= 8 && call(SYS_rt_sigprocmask, -1, address & ~std::uintptr_t{7}, 0, 8) == -EINVAL;
}

std::int64_t monotonic_ms() noexcept { return clock_ms(CLOCK_MONOTONIC_COARSE); }
std::int64_t unix_ms() noexcept { return clock_ms(CLOCK_REALTIME); }

std::int64_t thread_cpu_ms() noexcept {
  timespec used{};
  call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &used);
  return in_ms(used);
}

void sleep_microseconds(long microseconds) noexcept {
  const int never_changes = 0;
  const timespec duration{microseconds / 1'000'000, microseconds % 1'000'000 * 1000};
  call(SYS_futex, &never_changes, FUTEX_WAIT_PRIVATE, 0, &duration);
}

void note_stderr() noexcept {
  struct stat status{};
  const bool is_open = status_of_stderr(status) != -EBADF;
  shared::store(g_stderr.device, status.st_dev);
  shared::store(g_stderr.inode, status.st_ino);
  shared::store(g_stderr.is_for_messages, is_open);
}

bool is_stderr_for_messages() noexcept {
  struct stat status{};
  if (const long result = status_of_stderr(status); result != -EPERM) {
    shared::store(g_stderr.is_for_messages, result == 0 && status.st_dev == shared::load(g_stderr.device) &&
                                                status.st_ino == shared::load(g_stderr.inode));
  }
  return shared::load(g_stderr.is_for_messages);
}

void write_to_stderr(std::string_view text) noexcept {
  if (!is_stderr_for_messages()) return;
  const SignalsBlocked blocked;
  while (!text.empty()) {
    const long written = call(SYS_write, STDERR_FILENO, text.data(), text.size());
    if (written == -EPIPE || written == -EFBIG) {
      const std::uint64_t raised = std::uint64_t{1} << ((written == -EPIPE ? SIGPIPE : SIGXFSZ) - 1);
      const timespec at_once{};
      call(SYS_rt_sigtimedwait, &raised, 0, &at_once, sizeof raised);
    }
    if (written <= 0) return;
    text.remove_prefix(written);
  }
}

File::File(const char* path, int flags, int directory) noexcept
    : descriptor_(static_cast<int>(call(SYS_openat, directory, path, flags | O_CLOEXEC, 0600))) {}

File::~File() {
  if (descriptor_ >= 0) call(SYS_close, descriptor_);
}

std::string_view File::read(std::span<char> buffer) const noexcept {
  const long size = descriptor_ >= 0 ? call(SYS_read, descriptor_, buffer.data(), buffer.size()) : 0;
  return {buffer.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
}

}  // namespace nmt::sys
