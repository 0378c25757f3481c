// What is growing in a process, from its own history alone.
#pragma once

#include <string>
#include <vector>

#include "analysis/growth/trend.h"

namespace nmt::analysis {

// One finding: the sites of one origin that grow together.
struct Suspect {
  struct Member {
    const Site* site;
    double share;  // of the growth
  };
  // The share of the growth that comes through one caller of the origin.
  struct Caller {
    const Frame* frame;
    double share;
  };

  const Frame* origin = nullptr;  // none if no stack was kept
  std::vector<Member> members;    // largest share first; never empty
  std::vector<Caller> callers;    // largest share first
  std::int64_t bytes = 0;
  std::int64_t count = 0;
  Growth growth;
  Curve curve;

  const Site& lead() const { return *members.front().site; }
};

// A large holder that is no suspect, and why not.
struct Cleared {
  const Site* site;
  Trend trend;
  Curve curve;
};

// It refers to the Profile's sites and frames.
struct GrowthReport {
  TimeAxis axis;
  std::string cannot_tell;        // why nothing was judged, if so
  std::vector<Suspect> suspects;  // fastest first
  std::vector<Cleared> cleared;   // the few largest

  double stalled_seconds = 0;  // from the end of `axis` to an OOM kill, during which the process could not grow

  // Of all suspects, or of those in one category.
  double bytes_per_second(std::optional<record::Category> category = {}) const;
};

// If it `ran_out_of_memory`, whatever grew until then is a suspect, however briefly it grew.
GrowthReport find_growth(const Profile& profile, bool ran_out_of_memory = false);

}  // namespace nmt::analysis
