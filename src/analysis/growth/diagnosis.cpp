#include "analysis/growth/diagnosis.h"

#include <algorithm>

#include "record/block.h"

namespace nmt::analysis {
namespace {

bool is_oom_kill(const std::optional<Death>& death) { return death && death->cause == Death::Cause::oom_kill; }

// What a cgroup is charged for: a small block takes several times the bytes that were asked for.
double growth_with_overhead(const GrowthReport& growth) {
  constexpr double kMeanOverhead = sizeof(record::BlockHeader) + 12;
  double rate = 0;
  for (const Suspect& suspect : growth.suspects) {
    const bool is_blocks = suspect.lead().source == record::Source::malloc && suspect.bytes > 0;
    const double blocks_per_byte =
        is_blocks ? static_cast<double>(suspect.count) / static_cast<double>(suspect.bytes) : 0;
    rate += suspect.growth.bytes_per_second * (1 + kMeanOverhead * blocks_per_byte);
  }
  return rate;
}

}  // namespace

std::vector<Deadline> deadlines_of(const Profile& profile, const GrowthReport& growth,
                                   const std::optional<process::MemoryCgroup>& cgroup) {
  std::vector<Deadline> deadlines;
  const auto add = [&](Deadline deadline, double rate) {
    if (rate <= 0) return;
    deadline.seconds_left = std::max(static_cast<double>(deadline.limit_bytes - deadline.used_bytes), 0.0) / rate;
    deadlines.push_back(std::move(deadline));
  };
  const auto add_ceiling = [&](const std::string& name, const Usage& usage, double rate) {
    if (!usage.ceiling.is_set()) return;
    add({Deadline::Kind::ceiling, name, static_cast<std::int64_t>(usage.ceiling.bytes), usage.bytes()}, rate);
  };
  add_ceiling("total", profile.total, growth.bytes_per_second());
  for (std::size_t index = 0; index < profile.categories.size(); ++index) {
    const Category& category = profile.categories[index];
    add_ceiling(category.name, category.usage, growth.bytes_per_second(static_cast<record::Category>(index)));
  }
  if (cgroup && cgroup->limit_bytes) {
    add({Deadline::Kind::cgroup, "", *cgroup->limit_bytes, cgroup->used_bytes}, growth_with_overhead(growth));
  }
  std::ranges::stable_sort(deadlines, {}, &Deadline::seconds_left);
  return deadlines;
}

bool Diagnosis::has_finding() const { return !growth.suspects.empty() || is_oom_kill(death); }

Diagnosis diagnose(const Profile& profile) {
  const std::optional<Death> death = death_of(profile);
  Diagnosis diagnosis{death, find_growth(profile, is_oom_kill(death))};
  if (profile.process.state != State::running || diagnosis.growth.suspects.empty()) return diagnosis;
  const auto cgroup = profile.live_pid ? process::memory_cgroup_of(*profile.live_pid) : std::nullopt;
  diagnosis.deadlines = deadlines_of(profile, diagnosis.growth, cgroup);
  return diagnosis;
}

}  // namespace nmt::analysis
