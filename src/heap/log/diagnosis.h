// Why each full collection of a log happened.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "heap/log/gc_log.h"
#include "heap/log/summary.h"

namespace nmt::heap::log {

// What set a full collection off. The cause that HotSpot logs is the same for many of these.
enum class Trigger {
  system_gc,
  tool,
  metaspace_threshold,
  metaspace_full,
  perm_gen_full,
  code_cache,
  concurrent_mode_failure,
  fragmentation,
  promotion_failed,
  no_guarantee,
  next_promotion,
  old_expanded,
  large_object,
  heap_full,
  other,
};

// What would prevent it. One trigger can call for different remedies: old may be full of live data, or of garbage.
enum class Remedy {
  none,
  ignore_system_gc,
  slower_rmi_timer,
  more_direct_memory,
  higher_metaspace_threshold,
  more_metaspace,
  more_perm_gen,
  more_code_cache,
  larger_heap,
  larger_initial_heap,
  earlier_cycle,
  larger_young,
  no_pretenuring,
};

struct Diagnosis {
  const Entry* full;
  Trigger trigger;
  Remedy remedy;
};

// One for each full collection, in order.
std::vector<Diagnosis> diagnose(const GcLog& log, const Summary& summary);

// The CMSInitiatingOccupancyFraction that would open cycles earlier than now, yet not without pause.
std::optional<std::size_t> earlier_cycle_percent(const GcLog& log, const Summary& summary);

// Its name in JSON: "promotion-failed".
std::string_view name_of(Trigger trigger);
// A few words, for a heading.
std::string_view title_of(Trigger trigger);
// In plain words, with this collection's figures.
std::string reason_for(const Diagnosis& diagnosis);

}  // namespace nmt::heap::log
