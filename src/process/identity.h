// Which process a pid stands for. Pids are used again; a pid with its start time, on one boot, is not.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace nmt::process {

// Field 22 of /proc/PID/stat. Nothing once the process has ended, even if nobody has waited for it yet.
std::optional<std::uint64_t> start_ticks(pid_t pid);

}  // namespace nmt::process
