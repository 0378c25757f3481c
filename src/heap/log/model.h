// What a program must have done to leave a log. A log shows how much was allocated, how much outlived each young
// collection, and what full ones left. The model explains those with garbage and four kinds of live data:
//
//   recent   what is in flight at any young collection, and dead by the next
//   lasting  what outlives that. It dies oldest first, as fast as full collections show
//   large    what went straight to old, as much of it as stayed alive
//   classes  class loaders, as many as stayed loaded
#pragma once

#include <cstddef>
#include <vector>

#include "heap/log/summary.h"

namespace nmt::heap::log {

using FittedPauses = std::vector<const Entry*>;

// A script has only System.gc() to stand for a collection that no allocation of its own set off.
inline bool becomes_system_gc(const Entry& entry) { return is_requested(entry) || is_for_code_cache(entry); }

// Where the log leaves room for doubt.
struct Tuning {
  double recent = 1;     // factors on the estimates of: recent data,
  double lasting = 1;    // the lasting data that is made,
  double live = 1;       // how much of it stays,
  double idle = 1;       // and the idle time that CMS gets
  std::size_t heap = 0;  // which of the flags from flags_like
};

// A log gives the metaspace in use, but collections follow what is committed, and small loaders commit far more.
struct LoaderShape {
  std::size_t classes;
  std::size_t committed;

  std::size_t used() const { return classes * 872 + 80; }
  std::size_t in_heap() const { return classes * 120 + 752; }
};

// What the program did between two collections, in bytes.
struct Interval {
  std::size_t allocated = 0;
  std::size_t lasting = 0;  // a part of that
  std::size_t dropped = 0;  // of the lasting data so far
  std::size_t recent = 0;   // what else was alive at its end
  std::size_t large = 0;
  std::size_t metaspace = 0;
  bool ends_in_system_gc = false;
};

struct Model {
  std::vector<Interval> intervals;
  std::size_t recent = 0;
  std::size_t large_objects = 0;
  std::size_t resident = 0;
  std::size_t resident_metaspace = 0;
  std::size_t live_metaspace = 0;  // beyond the resident
  LoaderShape loader{};
  double idle_ms_per_byte = 0;
};

// There must be at least one pause.
Model fit_model(const GcLog& log, const Summary& summary, const FittedPauses& pauses, const Tuning& tuning);

}  // namespace nmt::heap::log
