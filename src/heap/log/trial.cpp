#include "heap/log/trial.h"

#include <fmt/core.h>

#include <stdexcept>

#include "heap/simulate.h"

namespace nmt::heap::log {
namespace {

// A run touches the whole heap and every byte that is allocated, and the logged JVM may be running beside it.
constexpr std::size_t kLargestHeap = 512 * kMiB;
constexpr std::size_t kMostAllocated = 16 * kGiB;

bool is_near(std::size_t simulated, std::size_t logged, std::size_t margin) {
  return std::max(simulated, logged) - std::min(simulated, logged) <= std::max(logged / 4, margin);
}

bool repeats_log(const Trial& trial, const Workload& workload) {
  if (!is_near(trial.young, workload.young, 2)) return false;
  // How often a JVM collects a heap that is running out turns on its last few objects.
  if (workload.ends_exhausted) return trial.outcome == Outcome::heap_space || trial.outcome == Outcome::gc_overhead;
  return trial.outcome == Outcome::completed && is_near(trial.full, workload.full, 1) &&
         (trial.full == 0) == (workload.full == 0);
}

}  // namespace

std::expected<Trial, std::string> try_workload(const Workload& workload, const Summary& summary) {
  if (summary.largest_heap > kLargestHeap) {
    return std::unexpected{fmt::format("it needs {} of memory", readable(summary.largest_heap))};
  }
  if (workload.allocated > kMostAllocated) {
    return std::unexpected{fmt::format("it allocates {}, which takes a while", readable(workload.allocated))};
  }
  try {
    const RunResult result =
        simulate(workload.script, parse_jvm_flags(workload.flags),
                 {.resident = workload.resident, .resident_metaspace = workload.resident_metaspace});
    Trial trial{result.outcome, result.count(CollectionKind::young), result.count(CollectionKind::full)};
    trial.repeats_log = repeats_log(trial, workload);
    return trial;
  } catch (const std::runtime_error& error) {
    return std::unexpected{error.what()};
  }
}

}  // namespace nmt::heap::log
