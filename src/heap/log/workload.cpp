#include "heap/log/workload.h"

#include <fmt/core.h>

#include <ranges>
#include <stdexcept>

#include "heap/input_error.h"
#include "heap/log/growth.h"
#include "heap/log/logged_heap.h"
#include "heap/log/script_writer.h"
#include "heap/simulate.h"

namespace nmt::heap::log {
namespace {

constexpr std::size_t kMostPausesAfterError = 3;
// A run touches the whole heap, and the logged JVM may be running beside it.
constexpr std::size_t kLargestTriedHeap = 512 * kMiB;
// The search ends with a script this close, or once its runs have taken this many steps, which is a few seconds.
constexpr double kCloseEnough = 0.5;
constexpr std::uint64_t kMostSearchSteps = 100'000'000;
constexpr std::uint64_t kStepsPerMark = 100'000;  // what a full collection or a cycle counts as

FittedPauses last_pauses(const GcLog& log) {
  FittedPauses pauses;
  for (auto entry = log.entries.rbegin(); entry != log.entries.rend() && pauses.size() < kMostFittedCollections;
       ++entry) {
    if (entry->kind != CollectionKind::cms_cycle) pauses.push_back(&*entry);
  }
  // The last few may follow an OutOfMemoryError, and then show an unwound stack and not the program's live data.
  const auto last_few = pauses | std::views::take(kMostPausesAfterError + 1);
  const auto exhausted = std::ranges::find_if(last_few, [](const Entry* each) { return finds_heap_exhausted(*each); });
  if (exhausted != last_few.end()) pauses.erase(pauses.begin(), exhausted);
  std::ranges::reverse(pauses);
  return pauses;
}

// Changes one estimate at a time, and keeps a change that brings the run closer to the log.
class Search {
 public:
  Search(const GcLog& log, const Summary& summary, const FittedPauses& pauses)
      : log_(log), summary_(summary), pauses_(pauses), heaps_(flags_like(log, summary, pauses)), best_(make(tuning_)) {}

  Workload run() && {
    if (!log_.flags) vary_heap();
    vary_estimates();
    // The log's own flags are given up only if no script repeats it under them.
    if (log_.flags && best_.trial && best_.trial->repeats_log) return std::move(best_);
    const std::size_t heap = tuning_.heap;
    vary_heap();
    if (tuning_.heap != heap || (best_.trial && !best_.trial->repeats_log)) vary_estimates();
    return std::move(best_);
  }

 private:
  void vary_heap() {
    for (std::size_t index = 0; index < heaps_.size(); ++index) vary(&Tuning::heap, {index});
  }

  void vary_estimates() {
    if (summary_.cycles.count != 0) vary(&Tuning::idle, {0.5, 2.0, 0.0, 4.0, 16.0});
    vary(&Tuning::live, {0.97, 1.03, 0.93, 1.07, 0.85, 1.15});
    vary(&Tuning::lasting, {0.95, 1.05, 0.9, 1.1, 0.8, 1.25});
    vary(&Tuning::recent, {0.5, 0.0, 2.0});
  }

  template <class Value>
  void vary(Value Tuning::* estimate, std::initializer_list<Value> values) {
    for (const Value value : values) {
      if (!best_.trial || best_.trial->error <= kCloseEnough || steps_ > kMostSearchSteps) return;
      Tuning tuning = tuning_;
      if (std::exchange(tuning.*estimate, value) == value) continue;
      Workload variant = make(tuning);
      if (!variant.trial || variant.trial->error >= best_.trial->error) continue;
      best_ = std::move(variant);
      tuning_ = tuning;
    }
  }

  Workload make(const Tuning& tuning) {
    const Model model = fit_model(log_, summary_, pauses_, tuning);
    Workload workload{.script = write_script(model, summary_.geometry, log_.is_parallel()),
                      .resident = model.resident,
                      .resident_metaspace = model.resident_metaspace,
                      .flags = heaps_[tuning.heap],
                      .logged = count_logged(pauses_)};
    workload.trial = try_out(workload);
    return workload;
  }

  std::expected<Trial, std::string> try_out(const Workload& workload) {
    if (summary_.largest_heap > kLargestTriedHeap) {
      return std::unexpected{fmt::format("it needs {} of memory", readable(summary_.largest_heap))};
    }
    try {
      const RunOptions options{.resident = workload.resident, .resident_metaspace = workload.resident_metaspace};
      const RunResult result = simulate(workload.script, parse_jvm_flags(workload.flags), options);
      steps_ += result.steps + (result.collections.size() - result.count(CollectionKind::young)) * kStepsPerMark;
      return compare_with_log(result, workload.logged);
    } catch (const std::runtime_error& error) {
      return std::unexpected{error.what()};
    }
  }

  const GcLog& log_;
  const Summary& summary_;
  const FittedPauses& pauses_;
  const std::vector<std::vector<std::string>> heaps_;
  std::uint64_t steps_ = 0;
  Tuning tuning_;
  Workload best_;
};

}  // namespace

Workload fit_workload(const GcLog& log, const Summary& summary) {
  const FittedPauses pauses = last_pauses(log);
  if (pauses.empty()) throw InputError("the log holds no collection to fit a workload to");
  return Search{log, summary, pauses}.run();
}

}  // namespace nmt::heap::log
