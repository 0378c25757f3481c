// A leak scan's result by site, whether it was just made or was kept at exit.
#pragma once

#include "analysis/scan/leak_groups.h"
#include "analysis/scan/suppressions.h"

namespace nmt::analysis {

struct SiteLeak {
  const Site* site = nullptr;
  Amount all;
  Amount direct;
  Amount indirect;  // pointed to, but only by lost blocks
  Amount holds;     // what other sites have lost through this one's blocks
};

struct LeakReport {
  std::vector<SiteLeak> leaks;  // those with direct losses first, by what fixing them would free
  Amount lost;
  Amount direct;
  Amount indirect;
  Amount suppressed;
  Amount reachable;
  // In a JVM: blocks with no pointer that a scan can see, which proves nothing there.
  std::vector<SiteLeak> unproven_sites;
  Amount unproven;
};

// `more` apply beside those that the scan had.
LeakReport leak_report(const Profile& profile, const LeakGroups& groups, const Suppressions& more = {});

}  // namespace nmt::analysis
