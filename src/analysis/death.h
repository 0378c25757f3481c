// What killed a process. Only evidence counts: without it, the cause is unknown.
#pragma once

#include <optional>
#include <string>

#include "analysis/profile.h"
#include "process/cgroup.h"
#include "process/kernel_log.h"

namespace nmt::analysis {

struct Death {
  enum class Cause { oom_kill, signal, unknown };
  Cause cause = Cause::unknown;
  std::optional<int> signal;
  std::string evidence;  // a sentence or two: how that is known, or why it is not
  // These two are from the kernel's log.
  std::optional<std::int64_t> unix_ms;
  std::optional<std::int64_t> resident_bytes;
};

// "oom-kill", "signal" or "unknown".
std::string_view name_of(Death::Cause cause);

// What the machine still knows, if it has not been restarted since.
struct Witnesses {
  std::optional<process::KernelLog> log;
  std::optional<process::MemoryCgroup> cgroup;
};

// Nothing unless the process was killed.
std::optional<Death> death_of(const Profile& profile);
Death judge_death(const Profile& profile, const Witnesses& witnesses);

// Puts the finding among the profile's facts, so that a saved record outlives the log and the cgroup.
void keep_death(Profile& profile);

}  // namespace nmt::analysis
