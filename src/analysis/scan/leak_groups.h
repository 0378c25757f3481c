// The result of a leak scan, and its form in a record.
#pragma once

#include "analysis/scan/heap.h"

namespace nmt::analysis {

// The blocks of one site that stand alike.
struct LeakGroup {
  enum class Standing { reachable, direct, indirect, suppressed, unproven };
  Standing standing{};
  record::SiteId site{};    // none for the reachable ones, which are one group
  record::SiteId holder{};  // the site of the directly lost block that leads to these
  Amount amount;
};
using LeakGroups = std::vector<LeakGroup>;

std::string leak_fact_of(const LeakGroups& groups);

// What the scan at exit found, or nothing if there was none. Fails if it is damaged.
std::optional<LeakGroups> leaks_at_exit(const Profile& profile);

}  // namespace nmt::analysis
