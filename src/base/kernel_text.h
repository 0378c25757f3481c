// Fields of the kernel's text files.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/split.h"

namespace nmt {

// The number that the text starts with, after any blanks.
inline std::optional<std::uint64_t> leading_number(std::string_view text, int base = 10) noexcept {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  std::uint64_t number = 0;
  if (std::from_chars(text.begin(), text.end(), number, base).ec != std::errc{}) return std::nullopt;
  return number;
}

// The rest of the first line that starts with `key`.
inline std::optional<std::string_view> field(std::string_view text, std::string_view key) noexcept {
  while (!text.empty()) {
    const std::string_view line = take_until(text, '\n');
    if (line.starts_with(key)) return std::string_view{line.begin() + key.size(), line.end()};
  }
  return std::nullopt;
}

inline std::optional<std::uint64_t> number_field(std::string_view text, std::string_view key) noexcept {
  return leading_number(field(text, key).value_or(""));
}

struct CgroupPath {
  std::string_view path;
  bool is_v2;
};

// From the text of /proc/PID/cgroup. Where both versions are mounted, memory belongs to version 1 if that lists it.
inline std::optional<CgroupPath> memory_cgroup_path(std::string_view membership) noexcept {
  std::optional<CgroupPath> unified;
  while (!membership.empty()) {
    std::string_view line = take_until(membership, '\n');
    const std::string_view hierarchy = take_until(line, ':');
    std::string_view controllers = take_until(line, ':');
    if (hierarchy == "0") unified = CgroupPath{line, true};
    while (!controllers.empty()) {
      if (take_until(controllers, ',') == "memory") return CgroupPath{line, false};
    }
  }
  return unified;
}

// The file of a memory cgroup whose line kOomKills counts the processes in it that the OOM killer took.
constexpr std::string_view oom_counter_file(bool is_v2) noexcept {
  return is_v2 ? "/memory.events" : "/memory.oom_control";
}
inline constexpr std::string_view kOomKills = "oom_kill ";

}  // namespace nmt
