#include "analysis/scan/leak_report.h"

#include <algorithm>
#include <map>

namespace nmt::analysis {
namespace {

using LeaksBySite = std::map<record::SiteId, SiteLeak>;

std::vector<SiteLeak> ranked_leaks(const Profile& profile, const LeaksBySite& by_site) {
  std::vector<SiteLeak> leaks;
  for (const auto& [id, leak] : by_site) {
    if (leak.all.count == 0) continue;
    leaks.push_back(leak);
    leaks.back().site = profile.find(id);
  }
  std::ranges::stable_sort(leaks, std::greater{}, [](const SiteLeak& leak) {
    return std::pair{leak.direct.count != 0, leak.all.bytes + leak.holds.bytes};
  });
  return leaks;
}

}  // namespace

LeakReport leak_report(const Profile& profile, const LeakGroups& groups, const Suppressions& more) {
  using Standing = LeakGroup::Standing;
  LeakReport report;
  LeaksBySite lost;
  LeaksBySite unproven;
  for (const LeakGroup& leak : groups) {
    const Amount amount = leak.amount;
    if (leak.standing == Standing::reachable || profile.find(leak.site) == nullptr) {
      report.reachable += amount;
    } else if (leak.standing == Standing::suppressed || more.cover(profile, leak.site) ||
               (leak.holder != leak.site && more.cover(profile, leak.holder))) {
      report.suppressed += amount;
    } else if (leak.standing == Standing::unproven) {
      report.unproven += amount;
      unproven[leak.site].all += amount;
    } else {
      const bool is_direct = leak.standing == Standing::direct;
      SiteLeak& site = lost[leak.site];
      report.lost += amount;
      site.all += amount;
      (is_direct ? report.direct : report.indirect) += amount;
      (is_direct ? site.direct : site.indirect) += amount;
      if (leak.holder != leak.site) lost[leak.holder].holds += amount;
    }
  }
  report.leaks = ranked_leaks(profile, lost);
  report.unproven_sites = ranked_leaks(profile, unproven);
  return report;
}

}  // namespace nmt::analysis
