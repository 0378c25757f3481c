// System calls made directly. libc's wrappers would change errno, act on a pending cancellation, and reach our hooks.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/processor.h"

namespace nmt::sys {

long call_if_allowed(long number, const std::array<long, 6>& words) noexcept;

// Returns -errno on failure. Fails with EPERM, and is not made, if a seccomp filter of the host would not let it pass.
template <class... Arguments>
long call(long number, Arguments... arguments) noexcept {
  return call_if_allowed(number, {(long)arguments...});
}

// For a call that the host asked for: what its filter does about that is its own affair.
template <class... Arguments>
long call_for_host(long number, Arguments... arguments) noexcept {
  const long words[6]{(long)arguments...};
  return processor::system_call(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

constexpr bool failed(long result) noexcept { return result < 0 && result > -4096; }

// Turns a result into libc's convention: -1 and errno.
inline long with_errno(long result) noexcept {
  if (!failed(result)) return result;
  errno = static_cast<int>(-result);
  return -1;
}

std::size_t page_size() noexcept;

// The soft limit, or RLIM_INFINITY.
std::uint64_t limit_on(int resource) noexcept;

// Private zeroed pages, or null.
std::byte* map_pages(std::size_t size, int protection = PROT_READ | PROT_WRITE) noexcept;

bool is_readable(std::uintptr_t address) noexcept;

std::int64_t monotonic_ms() noexcept;
std::int64_t unix_ms() noexcept;
// Zero if a filter forbids the question.
std::int64_t thread_cpu_ms() noexcept;
void sleep_microseconds(long microseconds) noexcept;

// The file that descriptor 2 has now is meant for messages. A host may close it, and open a data file in its place.
void note_stderr() noexcept;
// Where a filter forbids the question, the last answer stands.
bool is_stderr_for_messages() noexcept;

// One write, so that threads cannot mix lines, or none if the above says no. A closed pipe raises no SIGPIPE.
void write_to_stderr(std::string_view text) noexcept;

class File {
 public:
  File(const char* path, int flags, int directory = AT_FDCWD) noexcept;
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  explicit operator bool() const noexcept { return descriptor_ >= 0; }
  int descriptor() const noexcept { return descriptor_; }
  int error() const noexcept { return -descriptor_; }

  // What one read gives; empty at the end or on an error.
  std::string_view read(std::span<char> buffer) const noexcept;

 private:
  int descriptor_;
};

class KeepErrno {
 public:
  KeepErrno() noexcept = default;
  ~KeepErrno() { errno = saved_; }
  KeepErrno(const KeepErrno&) = delete;
  KeepErrno& operator=(const KeepErrno&) = delete;

 private:
  int saved_ = errno;
};

}  // namespace nmt::sys
