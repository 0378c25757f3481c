#include "process/kernel_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/kernel_text.h"
#include "process/files.h"

namespace nmt::process {
namespace {

std::string_view text_after(std::string_view text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  return at == std::string_view::npos ? std::string_view{} : text.substr(at + mark.size());
}

// "Memory cgroup out of memory: Killed process 42 (java) total-vm:9kB, anon-rss:8kB, file-rss:0kB, shmem-rss:0kB, ..."
std::optional<OomKill> parse_kill(std::string_view message, std::int64_t monotonic_ms) {
  const std::string_view victim = text_after(message, "Killed process ");
  const std::optional<std::uint64_t> pid = leading_number(victim);
  const std::string_view name = text_after(victim, " (");
  const std::size_t name_size = name.rfind(") total-vm:");
  if (!pid || name_size == std::string_view::npos) return std::nullopt;
  OomKill kill{static_cast<pid_t>(*pid), std::string{name.substr(0, name_size)}, monotonic_ms};
  for (const std::string_view kind : {"anon-rss:", "file-rss:", "shmem-rss:"}) {
    kill.resident_bytes += static_cast<std::int64_t>(leading_number(text_after(victim, kind)).value_or(0) * 1024);
  }
  kill.by_cgroup = message.starts_with("Memory cgroup");
  return kill;
}

}  // namespace

// "PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;MESSAGE"
KernelLog parse_kernel_log(std::string_view records) {
  constexpr std::uint64_t kKernelPriorities = 8;  // what programs write there gets a higher one
  KernelLog log;
  for (bool is_first = true; !records.empty();) {
    std::string_view line = take_until(records, '\n');
    std::string_view prefix = take_until(line, ';');
    const std::optional<std::uint64_t> priority = leading_number(take_until(prefix, ','));
    take_until(prefix, ',');
    const std::optional<std::uint64_t> microseconds = leading_number(prefix);
    if (!priority || !microseconds) continue;
    const auto time = static_cast<std::int64_t>(*microseconds / 1000);
    if (std::exchange(is_first, false)) log.begins_monotonic_ms = time;
    if (*priority >= kKernelPriorities) continue;
    if (std::optional<OomKill> kill = parse_kill(line, time)) log.kills.push_back(std::move(*kill));
  }
  return log;
}

std::optional<KernelLog> read_kernel_log() {
  const Descriptor device = open_file("/dev/kmsg", O_RDONLY | O_NONBLOCK);
  std::string records;
  for (std::array<char, 8192> record; device;) {
    const ssize_t size = read(device.get(), record.data(), record.size());
    // EPIPE says that the next record was overwritten meanwhile.
    if (size == 0 || (size < 0 && errno != EPIPE && errno != EINTR)) break;
    if (size > 0) records.append(record.data(), size);
  }
  if (records.empty()) return std::nullopt;
  return parse_kernel_log(records);
}

}  // namespace nmt::process
