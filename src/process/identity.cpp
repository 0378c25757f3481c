#include "process/identity.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/kernel_text.h"
#include "process/files.h"

namespace nmt::process {
namespace {

// The fields of /proc/PID/stat, numbered as in proc(5).
class Stat {
 public:
  enum Field { kState = 3, kFlags = 9, kThreads = 20, kStartTicks = 22 };

  explicit Stat(pid_t pid) : text_(try_read_file(fmt::format("/proc/{}/stat", pid)).value_or("")) {}

  std::string_view text(Field field) const {
    // The name before the state can hold anything, brackets too.
    std::string_view rest = std::string_view{text_}.substr(text_.rfind(')') + 1);
    for (int skipped = kState; skipped <= field; ++skipped) take_until(rest, ' ');
    return take_until(rest, ' ');
  }
  std::optional<std::uint64_t> number(Field field) const { return leading_number(text(field)); }

 private:
  std::string text_;
};

}  // namespace

std::optional<std::uint64_t> start_ticks(pid_t pid) {
  const Stat stat{pid};
  const std::string_view state = stat.text(Stat::kState);
  // A main thread that has left before the others shows as a zombie too.
  const bool ended = (state == "Z" || state == "X") && stat.number(Stat::kThreads) <= 1U;
  return ended ? std::nullopt : stat.number(Stat::kStartTicks);
}

bool is_fork_without_exec(pid_t pid) {
  constexpr std::uint64_t kForkNoExec = 0x40;  // PF_FORKNOEXEC
  return (Stat{pid}.number(Stat::kFlags).value_or(0) & kForkNoExec) != 0;
}

std::optional<pid_t> own_pid(pid_t pid) {
  const std::string status = try_read_file(fmt::format("/proc/{}/status", pid)).value_or("");
  const std::string_view pids = field(status, "NSpid:").value_or("");
  return leading_number(pids.substr(pids.rfind('\t') + 1));
}

bool is_contained(pid_t pid) {
  return std::ranges::any_of(std::array{"ns/mnt", "ns/pid", "root"}, [&](std::string_view part) {
    const std::optional<FileId> theirs = file_id(fmt::format("/proc/{}/{}", pid, part));
    return theirs && theirs != file_id(fmt::format("/proc/self/{}", part));
  });
}

}  // namespace nmt::process
