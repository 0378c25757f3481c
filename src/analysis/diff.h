// What changed between two profiles: two moments of one process, or two runs, also of different builds.
#pragma once

#include <string>
#include <vector>

#include "analysis/profile.h"

namespace nmt::analysis {

struct CategoryChange {
  std::string name;
  Usage before;
  Usage after;

  std::int64_t bytes() const { return after.bytes() - before.bytes(); }
};

// All figures are signed differences.
struct SiteChange {
  const Profile* profile;  // the newer one, unless only the older has the site
  const Site* site;
  std::int64_t bytes = 0;
  std::int64_t count = 0;
  std::int64_t allocations = 0;
};

struct Diff {
  std::vector<CategoryChange> categories;  // those of either profile
  CategoryChange total;
  std::vector<SiteChange> sites;  // those whose bytes or count changed: most growth first, most shrinkage last
};

// Sites match by category and stack. Frames match by address where both profiles have the same build of the library,
// and otherwise by function, as addresses and lines move with each edit.
Diff diff_of(const Profile& before, const Profile& after);

}  // namespace nmt::analysis
