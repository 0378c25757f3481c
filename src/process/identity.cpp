#include "process/identity.h"

#include <fmt/core.h>

#include <cinttypes>
#include <cstdio>

#include "process/files.h"

namespace nmt::process {

std::optional<std::uint64_t> start_ticks(pid_t pid) {
  const std::string stat = try_read_file(fmt::format("/proc/{}/stat", pid)).value_or("");
  // The name before it can hold anything, brackets too.
  const std::size_t name_end = stat.rfind(')');
  char state = 0;
  int threads = 0;
  std::uint64_t ticks = 0;
  constexpr const char* kFields =
      ") %c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %d %*s %" SCNu64;
  if (name_end == std::string::npos || std::sscanf(&stat[name_end], kFields, &state, &threads, &ticks) != 3) {
    return std::nullopt;
  }
  // A main thread that has left before the others shows as a zombie too.
  const bool ended = (state == 'Z' || state == 'X') && threads <= 1;
  return ended ? std::nullopt : std::optional{ticks};
}

}  // namespace nmt::process
