#include "heap/log/model.h"

#include <array>
#include <ranges>
#include <utility>

#include "heap/collectors/collector.h"
#include "heap/log/growth.h"

namespace nmt::heap::log {
namespace {

constexpr auto kLoaderShapes = std::to_array<LoaderShape>(
    {{500, 472 * kKiB}, {9, 10 * kKiB}, {6, 8 * kKiB}, {4, 8 * kKiB}, {3, 6 * kKiB}, {2, 6 * kKiB}, {1, 6 * kKiB}});

std::size_t scaled(std::size_t bytes, std::size_t part, std::size_t whole) {
  if (whole == 0) return 0;
  return static_cast<std::size_t>(static_cast<double>(bytes) * static_cast<double>(part) / static_cast<double>(whole));
}

bool is_forced_full(const Entry* entry) { return entry->kind == CollectionKind::full && !becomes_system_gc(*entry); }

std::size_t times(std::size_t bytes, double factor) {
  return static_cast<std::size_t>(static_cast<double>(bytes) * factor);
}

// Of `usual_survivors`, the part that also outlives the next young collection. When the survivor space overflows, the
// heap grows by the overflow whatever its lifetime, and the rest of the growth is the lasting share of that space.
std::size_t usual_lasting(const Summary& summary) {
  const std::size_t survivors = summary.usual_survivors;
  const std::size_t held = std::min(summary.geometry.survivor, survivors);
  return scaled(survivors, std::min(excess(summary.usual_growth, survivors - held), held), held);
}

// What is known to have been live after a pause: a full collection shows it, and so, nearly, does a concurrent sweep.
std::optional<std::size_t> live_after(const Entry& entry, const Entry* previous) {
  if (entry.kind == CollectionKind::full) return entry.heap.after;
  const bool swept = previous != nullptr && entry.heap.before + kMiB < previous->heap.after + entry.allocated;
  return swept ? std::optional{excess(entry.heap.before, entry.allocated)} : std::nullopt;
}

void fit_intervals(const FittedPauses& pauses, const Summary& summary, const Tuning& tuning, Model& model) {
  model.recent =
      std::min(times(summary.usual_survivors - usual_lasting(summary), tuning.recent), summary.usual_survivors);
  const std::size_t lasting = summary.usual_survivors - model.recent;
  const Entry* previous = nullptr;

  for (const Entry* entry : pauses) {
    Interval interval{.allocated = entry->allocated, .large = entry->pretenured};
    if (entry->kind == CollectionKind::young) {
      const bool refills_survivor = previous == nullptr || previous->kind == CollectionKind::full;
      const std::size_t passing = refills_survivor ? model.recent : excess(summary.usual_growth, lasting);
      interval.lasting = std::min(excess(growth_over(*entry), passing), interval.allocated);
    } else {
      // No young collection shows what survived here, but it is at least what the full one found to be new.
      const std::size_t gained =
          excess(entry->heap.after, interval.large + (previous != nullptr ? previous->heap.after : model.resident));
      const std::size_t as_usual = scaled(interval.allocated, lasting, summary.geometry.eden);
      const std::size_t overflow =
          entry->prelude == Prelude::promotion_failed && entry->old && entry->young
              ? excess(entry->old->capacity, excess(entry->heap.before, entry->young->before)) +
                    summary.geometry.survivor
              : 0;
      interval.lasting = std::min(std::max({gained, as_usual, overflow}), interval.allocated);
      interval.ends_in_system_gc = becomes_system_gc(*entry);
    }
    const bool shows_survivors = entry->kind == CollectionKind::young && entry->young;
    const std::size_t was_old = shows_survivors ? excess(entry->heap.before, entry->young->before) : 0;
    interval.recent = std::min(model.recent, excess(entry->heap.after, was_old + interval.lasting));
    interval.lasting = std::min(times(interval.lasting, tuning.lasting), interval.allocated);
    model.intervals.push_back(interval);
    previous = entry;
  }
}

// The loaders that would have reached the threshold with `used` bytes of classes.
LoaderShape loader_shape(const GcLog& log, std::size_t resident, std::size_t used) {
  const JvmFlags flags = log.flags.value_or(JvmFlags{});
  const std::size_t room =
      excess(std::min(flags.metaspace_threshold, flags.max_metaspace.value_or(SIZE_MAX)), resident);
  return std::ranges::min(kLoaderShapes, {}, [&](const LoaderShape& shape) {
    const std::size_t committed = scaled(used, shape.committed, shape.used());
    return committed >= room ? committed - room : SIZE_MAX - committed;
  });
}

// JDK 8 logs metaspace before it gives back what was unloaded. That shows only in a threshold that is met twice.
bool hides_unloading(const FittedPauses& pauses) {
  std::size_t last = 0;
  for (const Entry* entry : pauses) {
    if (!entry->metaspace || !entry->is(Cause::metadata_threshold)) continue;
    if (entry->metaspace->before <= std::exchange(last, entry->metaspace->after)) return true;
  }
  return false;
}

void fit_classes(const GcLog& log, const FittedPauses& pauses, Model& model) {
  std::size_t loaded = 0;
  bool met_threshold = false;
  const bool unloads_all = hides_unloading(pauses);
  for (std::size_t index = 0; index < pauses.size(); ++index) {
    const std::optional<Change>& metaspace = pauses[index]->metaspace;
    if (!metaspace) continue;
    if (loaded == 0) loaded = model.resident_metaspace = metaspace->before;
    model.intervals[index].metaspace = excess(metaspace->before, loaded);
    loaded = unloads_all ? model.resident_metaspace : metaspace->after;
    model.live_metaspace = std::max(model.live_metaspace, excess(loaded, model.resident_metaspace));
    if (pauses[index]->is(Cause::metadata_threshold) && !std::exchange(met_threshold, true)) {
      model.loader = loader_shape(log, model.resident_metaspace, excess(metaspace->before, model.resident_metaspace));
    }
  }
}

// For each pause that shows it, what was live. A full collection may leave up to a tenth of old dead, which one of the
// next few then removes.
std::vector<std::optional<std::size_t>> find_levels(const FittedPauses& pauses, const Summary& summary) {
  constexpr std::size_t kUntilThorough = 4;
  // Sweeps are a rougher guide, for logs that have no better one.
  const bool trust_sweeps = std::ranges::none_of(pauses, is_forced_full);
  std::vector<std::optional<std::size_t>> levels(pauses.size());
  std::vector<std::size_t> later;
  for (std::size_t index = pauses.size(); index-- > 0;) {
    const auto live = live_after(*pauses[index], trust_sweeps && index > 0 ? pauses[index - 1] : nullptr);
    if (!live) continue;
    later.push_back(*live);
    std::size_t level = *live;
    for (const std::size_t next : later | std::views::reverse | std::views::take(kUntilThorough)) {
      if (next + summary.geometry.old / 10 >= *live) level = std::min(level, next);
    }
    levels[index] = level;
  }
  // A young collection in the same pause saw the same live data.
  for (std::size_t index = 1; index < pauses.size(); ++index) {
    if (pauses[index]->prelude == Prelude::young_ran) levels[index - 1] = std::exchange(levels[index], std::nullopt);
  }
  return levels;
}

std::size_t lasting_in(std::span<const Interval> intervals) {
  return std::ranges::fold_left(intervals | std::views::transform(&Interval::lasting), 0UZ, std::plus{});
}

// Young collections only hint at what lasts, so a full one that shows more overrules them.
void make_last(std::span<Interval> intervals, std::size_t bytes) {
  const auto passing = [](const Interval& interval) { return interval.allocated - interval.lasting; };
  const std::size_t all = std::ranges::fold_left(intervals | std::views::transform(passing), 0UZ, std::plus{});
  for (Interval& interval : intervals)
    interval.lasting += std::min(scaled(passing(interval), bytes, all), passing(interval));
}

// Spreads the deaths of lasting data over the intervals, so that what is held meets each level.
class Lifetimes {
 public:
  Lifetimes(const FittedPauses& pauses, Model& model) : pauses_(pauses), model_(model) {}

  std::size_t most_at(std::size_t index) const { return held_ + lasting_in(until(index + 1)); }
  void add_until(std::size_t index, std::size_t bytes) { make_last(until(index + 1), bytes); }

  void reach(std::size_t index, std::size_t level) {
    made_ = lasting_in(until(index + 1));
    died_ = excess(most_at(index), level);
    drop_evenly_until(index);
    Interval& last = model_.intervals[next_++];
    last.dropped = excess(held_ + last.lasting, level);
    held_ = held_ + last.lasting - last.dropped;
  }

  // No collection shows what died after the last level, so the trend goes on.
  void finish() {
    died_ = std::min(died_, made_);
    drop_evenly_until(pauses_.size());
  }

 private:
  std::span<Interval> until(std::size_t end) const { return std::span{model_.intervals}.first(end).subspan(next_); }

  void drop_evenly_until(std::size_t end) {
    for (std::size_t owed = 0; next_ < end; ++next_) {
      Interval& interval = model_.intervals[next_];
      owed += scaled(interval.lasting, died_, made_);
      interval.dropped = std::min(owed, excess(held_, seen_alive_again(next_)));
      owed -= interval.dropped;
      held_ = held_ + interval.lasting - interval.dropped;
    }
  }

  // What one young collection left in the survivor space was counted as lasting because the next found it alive.
  std::size_t seen_alive_again(std::size_t index) const {
    if (index == 0 || pauses_[index - 1]->kind != CollectionKind::young) return 0;
    const std::optional<Change>& young = pauses_[index - 1]->young;
    return std::max(model_.intervals[index - 1].lasting, young ? excess(young->after, model_.recent) : 0);
  }

  const FittedPauses& pauses_;
  Model& model_;
  std::size_t next_ = 0;  // the first interval whose deaths are open
  std::size_t held_ = 0;  // at its start
  std::size_t made_ = 0;  // these two between the last two levels
  std::size_t died_ = 0;
};

void fit_lifetimes(const FittedPauses& pauses, const Summary& summary, const Tuning& tuning, Model& model) {
  const auto levels = find_levels(pauses, summary);
  Lifetimes lifetimes{pauses, model};
  for (std::size_t index = 0; index < pauses.size(); ++index) {
    const std::optional<std::size_t> live = levels[index];
    if (!live) continue;
    const std::size_t level = times(excess(*live, model.resident + model.intervals[index].recent), tuning.live);
    const std::size_t unexplained = excess(level, lifetimes.most_at(index));
    if (const std::size_t size = summary.usual_pretenured; size != 0) {
      model.large_objects = (unexplained + size / 2) / size;
    } else {
      lifetimes.add_until(index, unexplained);
    }
    lifetimes.reach(index, level);
  }
  lifetimes.finish();
}

// The time in which a CMS cycle can go on, beyond what the simulated clock gives to allocation.
double idle_ms_per_byte(const Summary& summary, double factor) {
  using Milliseconds = std::chrono::duration<double, std::milli>;
  if (summary.cycles.count == 0 || summary.allocated == 0) return 0;
  const double busy = Milliseconds{time_to_allocate(kMiB)}.count() / kMiB;
  const double logged =
      (summary.seconds.value_or(0) - summary.paused()) * 1000 / static_cast<double>(summary.allocated);
  return std::max(std::max(logged, busy) * factor - busy, 0.0);
}

// What the heap held when the fitted part of the log starts, as far as it turned out to be live.
std::size_t resident_at_start(const FittedPauses& pauses, const Summary& summary) {
  std::size_t resident = excess(pauses.front()->heap.before, pauses.front()->allocated + pauses.front()->pretenured);
  for (const Entry* entry : pauses) {
    if (entry->kind != CollectionKind::full) continue;
    // Some of it must be left to `aging`, or nothing would live long enough to be promoted.
    resident = std::min(resident, excess(entry->heap.after, summary.usual_survivors + 2 * summary.geometry.survivor));
  }
  return resident;
}

}  // namespace

Model fit_model(const GcLog& log, const Summary& summary, const FittedPauses& pauses, const Tuning& tuning) {
  Model model{.resident = resident_at_start(pauses, summary),
              .loader = kLoaderShapes.front(),
              .idle_ms_per_byte = idle_ms_per_byte(summary, tuning.idle)};
  fit_intervals(pauses, summary, tuning, model);
  fit_classes(log, pauses, model);
  fit_lifetimes(pauses, summary, tuning, model);

  const Entry& last = *pauses.back();
  // The last collection needs an allocation to set it off.
  const std::size_t trigger = summary.geometry.eden / 8;
  if (finds_heap_exhausted(last)) {
    // The program wanted more than the heap had left. How much more, the log cannot show.
    const std::size_t rest = excess(summary.geometry.heap(), last.heap.after) + trigger;
    model.intervals.push_back({.allocated = rest, .lasting = rest, .recent = model.recent});
  } else if (!becomes_system_gc(last)) {
    model.intervals.push_back({.allocated = trigger, .recent = model.intervals.back().recent});
  }
  return model;
}

}  // namespace nmt::heap::log
