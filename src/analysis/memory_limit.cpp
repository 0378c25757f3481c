#include "analysis/memory_limit.h"

#include "base/kernel_text.h"
#include "process/cgroup.h"
#include "process/files.h"

namespace nmt::analysis {

bool ran_in_this_boot(const Profile& profile) {
  const std::string_view its_boot = profile.fact("boot_id").value_or("");
  return !its_boot.empty() &&
         process::try_read_file("/proc/sys/kernel/random/boot_id").value_or("").starts_with(its_boot);
}

std::optional<std::int64_t> memory_limit_of(const Profile& profile) {
  if (const auto kept = profile.fact(kMemoryLimitFact)) return leading_number(*kept);
  if (!ran_in_this_boot(profile)) return std::nullopt;
  const auto cgroup = profile.live_pid ? process::memory_cgroup_of(*profile.live_pid)
                                       : process::read_memory_cgroup(profile.fact("cgroup").value_or(""));
  return cgroup ? cgroup->limit_bytes : std::nullopt;
}

}  // namespace nmt::analysis
