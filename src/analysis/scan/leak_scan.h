// Finds the blocks of a running process that nothing points to.
#pragma once

#include "analysis/scan/leak_groups.h"
#include "analysis/scan/roots.h"
#include "analysis/scan/suppressions.h"

namespace nmt::analysis {

struct LeakScan {
  Profile profile;  // as of the pause
  LeakGroups groups;
  std::chrono::microseconds paused;
};

LeakScan scan_for_leaks(const Profile& running, const Suppressions& suppressions, const Progress& progress,
                        const std::optional<ExitCall>& exit_call = {});

}  // namespace nmt::analysis
