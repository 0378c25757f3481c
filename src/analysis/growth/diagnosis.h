// The whole answer to "why": what grows, how long that can go on, and what killed the process.
#pragma once

#include <optional>
#include <string>
#include <vector>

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
  GrowthReport growth;
  std::vector<Deadline> deadlines;  // nearest first

  bool ran_out_of_memory() const;
  bool has_finding() const { return !growth.suspects.empty() || ran_out_of_memory(); }
};

Diagnosis diagnose(const Profile& profile);

}  // namespace nmt::analysis
