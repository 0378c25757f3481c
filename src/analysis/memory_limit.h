// The cgroup of a record's process, which may have ended, or have run elsewhere.
#pragma once

#include <optional>

#include "analysis/profile.h"

namespace nmt::analysis {

// Where a saved record keeps the limit, to outlive the cgroup. Bytes, or "none".
inline constexpr std::string_view kMemoryLimitFact = "memory_limit";

// Whether the process ran on this machine since it last started.
bool ran_in_this_boot(const Profile& profile);

// Nothing if there is none, or it cannot be told any more.
std::optional<std::int64_t> memory_limit_of(const Profile& profile);

}  // namespace nmt::analysis
