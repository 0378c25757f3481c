// The whole answer to "why": what grows, how long that can go on, and what killed the process.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/death.h"
#include "analysis/growth/suspects.h"

namespace nmt::analysis {

// A limit that the suspects' growth is heading for.
struct Deadline {
  enum class Kind { ceiling, cgroup };
  Kind kind;
  std::string category;  // of a ceiling; may be "total"
  std::int64_t limit_bytes;
  std::int64_t used_bytes;
  double seconds_left;
};

struct Diagnosis {
  std::optional<Death> death;
  GrowthReport growth;
  std::vector<Deadline> deadlines;  // nearest first

  // Growth, or an OOM kill.
  bool has_finding() const;
};

// `cgroup` is that of the running process.
std::vector<Deadline> deadlines_of(const Profile& profile, const GrowthReport& growth,
                                   const std::optional<process::MemoryCgroup>& cgroup);

Diagnosis diagnose(const Profile& profile);

}  // namespace nmt::analysis
