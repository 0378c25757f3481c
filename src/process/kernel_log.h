// The OOM killer's lines in the kernel's log.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nmt::process {

struct OomKill {
  pid_t pid = 0;     // in the machine's first pid namespace
  std::string name;  // 15 bytes at most
  std::int64_t monotonic_ms = 0;
  std::int64_t resident_bytes = 0;
  bool by_cgroup = false;  // and not because the whole machine ran out
};

struct KernelLog {
  std::int64_t begins_monotonic_ms = 0;  // older lines have been overwritten
  std::vector<OomKill> kills;            // oldest first
};

// `records` are lines as /dev/kmsg gives them.
KernelLog parse_kernel_log(std::string_view records);

// Nothing where this user may not read it.
std::optional<KernelLog> read_kernel_log();

}  // namespace nmt::process
