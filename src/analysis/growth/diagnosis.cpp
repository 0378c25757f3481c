#include "analysis/growth/diagnosis.h"

#include <algorithm>

namespace nmt::analysis {
namespace {

std::vector<Deadline> deadlines_of(const Profile& profile, const GrowthReport& growth) {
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
  std::ranges::stable_sort(deadlines, {}, &Deadline::seconds_left);
  return deadlines;
}

}  // namespace

bool Diagnosis::ran_out_of_memory() const { return false; }

Diagnosis diagnose(const Profile& profile) {
  Diagnosis diagnosis{.growth = find_growth(profile)};
  if (profile.process.state == State::running) diagnosis.deadlines = deadlines_of(profile, diagnosis.growth);
  return diagnosis;
}

}  // namespace nmt::analysis
