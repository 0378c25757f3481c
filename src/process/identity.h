// Which process a pid stands for. Pids are used again; a pid with its start time, on one boot, is not.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace nmt::process {

// Field 22 of /proc/PID/stat. Nothing once the process has ended, even if nobody has waited for it yet.
std::optional<std::uint64_t> start_ticks(pid_t pid);

// Whether it still runs the program that it was forked from.
bool is_fork_without_exec(pid_t pid);

// Its pid in its own pid namespace. Nothing if it is gone.
std::optional<pid_t> own_pid(pid_t pid);

// Whether it has other pids, other mounts or another root than we have. False if it is not ours to look at.
bool is_contained(pid_t pid);

}  // namespace nmt::process
