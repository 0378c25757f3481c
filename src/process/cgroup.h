// A memory cgroup's limit, usage and OOM kills, under version 1 or 2.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace nmt::process {

struct MemoryCgroup {
  std::string path;  // as /proc/PID/cgroup names it
  // Of this group and those above it, the limit with the least room left, and what counts against that limit.
  std::optional<std::int64_t> limit_bytes;
  std::int64_t used_bytes = 0;  // without the file cache, which the kernel drops before it kills
  std::optional<std::uint64_t> oom_kills;
};

// `membership` is the text of a /proc/PID/cgroup, and `mounts` that of a mountinfo. Nothing if the group is gone.
std::optional<MemoryCgroup> read_memory_cgroup(std::string_view membership, std::string_view mounts);
std::optional<MemoryCgroup> read_memory_cgroup(std::string_view membership);

std::optional<MemoryCgroup> memory_cgroup_of(pid_t pid);

}  // namespace nmt::process
