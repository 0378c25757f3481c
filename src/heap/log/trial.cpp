#include "heap/log/trial.h"

#include "heap/log/growth.h"

namespace nmt::heap::log {
namespace {

// A count may be off by a quarter, or by the margin. This is the share of that allowance which it takes.
double miss(std::size_t simulated, std::size_t logged, std::size_t margin) {
  return static_cast<double>(std::max(simulated, logged) - std::min(simulated, logged)) /
         static_cast<double>(std::max(logged / 4, margin));
}

bool ends_alike(Outcome outcome, const Logged& logged) {
  using enum Outcome;
  if (logged.ends_exhausted) return outcome == heap_space || outcome == gc_overhead;
  return outcome == completed || (logged.ends_out_of_metaspace && (outcome == metaspace || outcome == class_space));
}

}  // namespace

void Counts::add(const Entry& entry) {
  if (entry.kind == CollectionKind::young) ++young;
  if (entry.kind != CollectionKind::full) return;
  const bool for_classes = entry.is(Cause::metadata_threshold) || is_last_ditch(entry);
  ++full_by_demand[becomes_system_gc(entry) ? request : for_classes ? metaspace : heap];
}

Logged count_logged(const FittedPauses& pauses) {
  Logged logged;
  for (const Entry* entry : pauses) logged.add(*entry);
  logged.ends_exhausted = finds_heap_exhausted(*pauses.back());
  logged.ends_out_of_metaspace = is_last_ditch(*pauses.back());
  return logged;
}

Trial compare_with_log(const RunResult& result, const Logged& logged) {
  Trial trial;
  trial.outcome = result.outcome;
  trial.repeats_log = true;
  for (const Collection& each : result.collections) trial.add({.kind = each.kind, .cause = name_of(each.cause)});

  const auto weigh = [&](double share) {
    trial.error += share;
    trial.repeats_log &= share <= 1;
  };
  constexpr double kDifferentInKind = 4;
  if (!ends_alike(trial.outcome, logged)) weigh(2 * kDifferentInKind);
  weigh(miss(trial.young, logged.young, 2));
  // How often a JVM collects a heap that is running out turns on its last few objects.
  if (logged.ends_exhausted) return trial;
  weigh(miss(trial.full(), logged.full(), 1));
  for (const Counts::Demand demand : {Counts::request, Counts::metaspace, Counts::heap}) {
    if ((trial.full_by_demand[demand] == 0) != (logged.full_by_demand[demand] == 0)) weigh(kDifferentInKind);
  }
  return trial;
}

}  // namespace nmt::heap::log
