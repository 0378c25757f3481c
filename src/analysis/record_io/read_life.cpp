// Who the process is, and whether it still runs.
#include "analysis/record_io/read_parts.h"
#include "base/split.h"
#include "base/system.h"
#include "process/identity.h"

namespace nmt::analysis {
namespace {

std::vector<std::string> split_arguments(std::string_view command) {
  std::vector<std::string> arguments;
  while (!command.empty()) arguments.emplace_back(take_until(command, '\0'));
  return arguments;
}

// A record from another machine or an earlier boot can have the pid and start ticks of a process here.
bool started_in_this_boot(const record::Process& process) {
  constexpr std::int64_t kClockSlackMs = 5000;
  const std::int64_t boot_unix_ms = sys::unix_ms() - sys::monotonic_ms();
  return std::abs(process.started_unix_ms - process.started_monotonic_ms - boot_unix_ms) < kClockSlackMs;
}

}  // namespace

void read_life(const RecordFile& file, Profile& profile) {
  // The lock before the state: a process that exits in between must not look killed.
  const bool held = file.is_held();
  const record::Header& header = file.view().header();
  const record::Process raw = header.process;
  const std::int64_t last_sign_ms =
      std::max({raw.observed_ms, header.timeline.last_sample_ms, header.peak_snapshot_ms});
  file.require(raw.pid > 0 && raw.state <= record::State::snapshot && raw.level <= record::Level::summary,
               "its description of the process makes no sense");
  for (const std::int64_t time :
       {raw.started_unix_ms, raw.started_monotonic_ms, last_sign_ms, header.peak_snapshot_ms}) {
    file.require(time >= 0 && time < kMostMilliseconds, "a time is out of range");
  }

  Process& process =
      profile.process = {.pid = raw.pid,
                         .parent_pid = raw.parent_pid,
                         .supervisor_pid = raw.supervisor_pid,
                         .arguments = split_arguments(file.text(raw.command)),
                         .replaced = (raw.state == record::State::replaced && !held) || raw.ended_untracked != 0,
                         .level = raw.level,
                         .started_unix_ms = raw.started_unix_ms,
                         .started_monotonic_ms = raw.started_monotonic_ms,
                         .start_ticks = raw.start_ticks,
                         .age_ms = last_sign_ms};
  const std::optional<int> status = raw.status >= 0 ? std::optional{raw.status} : std::nullopt;
  const pid_t pid = profile.target.pid.value_or(raw.pid);
  const auto pid_is_its_own = [&] { return process::start_ticks(pid) == raw.start_ticks; };

  if (raw.state == record::State::exited) {
    process.state = State::exited;
    process.exit_code = status;
  } else if (raw.state == record::State::signalled) {
    process.state = State::killed;
    process.signal = status;
  } else if (raw.state == record::State::snapshot) {
    profile.is_snapshot = true;
  } else if (held) {
    process.age_ms = std::max(last_sign_ms, sys::monotonic_ms() - raw.started_monotonic_ms);
    if (profile.target.pid || raw.start_ticks == 0 || pid_is_its_own()) profile.live_pid = pid;
  } else if (started_in_this_boot(raw) && pid_is_its_own()) {
    // It runs, but not with this file: the file is a copy, or the process went on to a program that is not tracked.
    profile.is_snapshot = !process.replaced;
  } else {
    process.state = process.replaced ? State::exited : State::killed;
  }
}

}  // namespace nmt::analysis
