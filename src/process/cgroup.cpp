#include "process/cgroup.h"

#include <fmt/core.h>

#include "base/kernel_text.h"
#include "process/files.h"

namespace nmt::process {
namespace {

struct CgroupFiles {
  std::string_view limit, usage, active_cache, inactive_cache;
};
constexpr CgroupFiles kVersion1{"/memory.limit_in_bytes", "/memory.usage_in_bytes", "total_active_file ",
                                "total_inactive_file "};
constexpr CgroupFiles kVersion2{"/memory.max", "/memory.current", "active_file ", "inactive_file "};

// Version 1 spells "none" as a number near 2^63.
constexpr std::uint64_t kNoLimitFrom = std::uint64_t{1} << 60;

struct CgroupPlace {
  std::string mount_point;
  std::string below;  // the rest of the way to the group: empty, or starting with a slash
};

// A container sees a mount whose root is its own group.
std::optional<CgroupPlace> find_cgroup(const CgroupPath& group, std::string_view mounts) {
  const auto with_slash = [](std::string_view path) { return std::string{path} + (path.ends_with('/') ? "" : "/"); };
  const std::string path = with_slash(group.path);
  while (!mounts.empty()) {
    std::string_view line = take_until(mounts, '\n');
    for (int skipped = 0; skipped < 3; ++skipped) take_until(line, ' ');
    const std::string root = with_slash(take_until(line, ' '));
    const std::string_view mount_point = take_until(line, ' ');
    const bool fits =
        group.is_v2 ? line.contains(" - cgroup2 ") : line.contains(" - cgroup ") && line.contains(",memory");
    if (fits && path.starts_with(root)) {
      return CgroupPlace{std::string{mount_point}, path.substr(root.size() - 1, path.size() - root.size())};
    }
  }
  return std::nullopt;
}

std::string read_control(const std::string& directory, std::string_view file) {
  return try_read_file(directory + std::string{file}).value_or("");
}

std::optional<std::int64_t> used_without_cache(const std::string& directory, const CgroupFiles& files) {
  const std::optional<std::uint64_t> usage = leading_number(read_control(directory, files.usage));
  if (!usage) return std::nullopt;
  const std::string statistics = read_control(directory, "/memory.stat");
  const std::uint64_t cache = number_field(statistics, files.active_cache).value_or(0) +
                              number_field(statistics, files.inactive_cache).value_or(0);
  return static_cast<std::int64_t>(*usage - std::min(cache, *usage));
}

}  // namespace

std::optional<MemoryCgroup> read_memory_cgroup(std::string_view membership, std::string_view mounts) {
  const std::optional<CgroupPath> group = memory_cgroup_path(membership);
  std::optional<CgroupPlace> place = group ? find_cgroup(*group, mounts) : std::nullopt;
  if (!place || !real_path(place->mount_point + place->below)) return std::nullopt;
  const CgroupFiles& files = group->is_v2 ? kVersion2 : kVersion1;
  const std::string own = place->mount_point + place->below;
  MemoryCgroup found{.path = std::string{group->path},
                     .oom_kills = number_field(read_control(own, oom_counter_file(group->is_v2)), kOomKills)};
  for (std::string& below = place->below;; below.resize(below.rfind('/'))) {
    const std::string directory = place->mount_point + below;
    const std::uint64_t limit = leading_number(read_control(directory, files.limit)).value_or(kNoLimitFrom);
    const bool is_limited = limit < kNoLimitFrom;
    if (const auto used = is_limited || directory == own ? used_without_cache(directory, files) : std::nullopt) {
      const auto bytes = static_cast<std::int64_t>(limit);
      if (!found.limit_bytes || bytes - *used < *found.limit_bytes - found.used_bytes) {
        found.limit_bytes = is_limited ? std::optional{bytes} : std::nullopt;
        found.used_bytes = *used;
      }
    }
    if (below.empty()) return found;
  }
}

std::optional<MemoryCgroup> read_memory_cgroup(std::string_view membership) {
  return read_memory_cgroup(membership, try_read_file("/proc/self/mountinfo").value_or(""));
}

std::optional<MemoryCgroup> memory_cgroup_of(pid_t pid) {
  return read_memory_cgroup(try_read_file(fmt::format("/proc/{}/cgroup", pid)).value_or(""));
}

}  // namespace nmt::process
