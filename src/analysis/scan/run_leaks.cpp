#include "analysis/scan/run_leaks.h"

#include <fmt/core.h>

#include "record/leak_facts.h"

namespace nmt::analysis {

void RunLeaks::add(const Profile& profile) {
  constexpr std::size_t kMostKept = 3;
  if (const auto cause = profile.fact(record::kNoLeakScanFact); cause && !failure) {
    failure = fmt::format("{} was not scanned for leaks: {}", profile.process.program(), *cause);
  }
  const std::optional<LeakGroups> groups = leaks_at_exit(profile);
  if (!groups) return;
  const LeakReport report = leak_report(profile, *groups);
  ++scanned_processes;
  lost += report.lost;
  suppressed += report.suppressed;
  reachable += report.reachable;
  unproven += report.unproven;
  if (report.lost.count == 0) return;
  ++leaking_processes;
  const auto place = std::ranges::upper_bound(worst, report.lost.bytes, std::greater{}, &Leaker::lost_bytes);
  if (static_cast<std::size_t>(place - worst.begin()) < kMostKept) {
    worst.insert(place, {profile, *groups, report.lost.bytes});
  }
  if (worst.size() > kMostKept) worst.pop_back();
}

}  // namespace nmt::analysis
