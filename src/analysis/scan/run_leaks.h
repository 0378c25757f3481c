// What the scans at exit found in all the processes of one run.
#pragma once

#include "analysis/scan/leak_report.h"

namespace nmt::analysis {

struct RunLeaks {
  struct Leaker {
    Profile profile;
    LeakGroups groups;
    std::int64_t lost_bytes;
  };

  std::vector<Leaker> worst;  // a few, the most bytes first
  std::int64_t scanned_processes = 0;
  std::int64_t leaking_processes = 0;
  Amount lost;
  Amount suppressed;
  Amount reachable;
  Amount unproven;
  std::optional<std::string> failure;  // of the first scan that was due and could not be made

  // For each process that has ended.
  void add(const Profile& profile);
};

}  // namespace nmt::analysis
