#include "heap/log/summary.h"

#include <utility>

#include "base/sizes.h"

namespace nmt::heap::log {
namespace {

// The smallest space that HotSpot makes, and the step of all sizes.
constexpr std::size_t kSpaceStep = 64 * kKiB;

// Stamps start again with each run of the JVM.
std::optional<double> seconds_covered(const GcLog& log) {
  std::optional<double> covered;
  std::optional<double> previous_end;
  for (const Entry& entry : log.entries) {
    if (!entry.time) continue;
    const double start = *entry.time;
    covered = covered.value_or(0) + std::max(start - previous_end.value_or(start), 0.0) + entry.pause;
    previous_end = start + entry.pause;
  }
  return covered;
}

std::size_t usual_eden_fill(const GcLog& log) {
  std::vector<std::size_t> fills;
  std::size_t largest = 0;
  for (const Entry& entry : log.entries) {
    if (entry.kind == CollectionKind::young && !is_requested(entry)) fills.push_back(entry.allocated);
    largest = std::max(largest, entry.allocated);
  }
  // Only the end of the log speaks for the final size.
  constexpr std::size_t kRecent = 9;
  fills.erase(fills.begin(), fills.begin() + static_cast<std::ptrdiff_t>(excess(fills.size(), kRecent)));
  return fills.empty() ? largest : median(fills);
}

void find_geometry(const GcLog& log, Summary& summary) {
  const auto last = std::find_if(log.entries.rbegin(), log.entries.rend(),
                                 [](const Entry& entry) { return entry.kind != CollectionKind::cms_cycle; });
  const bool collected = last != log.entries.rend();
  summary.geometry_is_exact = true;
  if (collected && last->young && last->old && log.eden != 0 && log.eden < last->young->capacity) {
    summary.geometry = {log.eden, last->young->capacity - log.eden, last->old->capacity};
    return;
  }
  if (log.flags && log.flags->max_heap && log.flags->initial_heap) {
    summary.geometry = heap_sizes(*log.flags, *log.flags->max_heap).initial;
    const Geometry& first = summary.geometry;
    if (!collected || last->heap.capacity == first.heap() - first.survivor) return;
  }
  summary.geometry_is_exact = false;
  if (!collected) return;
  // Eden is what fills between young collections, and a survivor space is an eighth of it by default.
  const std::size_t fill = usual_eden_fill(log);
  const std::size_t capacity = last->heap.capacity;
  const std::size_t young = last->young                             ? last->young->capacity
                            : log.count(CollectionKind::young) != 0 ? std::min(fill + fill / 8, capacity * 3 / 4)
                                                                    : capacity * 3 / 10;
  const std::size_t eden = fill > young / 2 && fill < young ? fill : young * 8 / 9;
  const std::size_t survivor = std::max<std::size_t>(round_down(young - eden, kSpaceStep), kSpaceStep);
  summary.geometry = {std::max(excess(young, survivor), kSpaceStep), survivor,
                      std::max(excess(capacity, young), kSpaceStep)};
}

void find_habits(const GcLog& log, Summary& summary) {
  std::vector<std::size_t> growths;
  std::vector<std::size_t> survivors;
  std::vector<std::size_t> drops;  // from the one to the other, in neighbours: eden may change size over the log
  std::vector<std::size_t> pretenured;
  std::vector<std::size_t> cycle_percents;
  bool survivor_space_empty = true;
  std::optional<std::size_t> refill;
  for (const Entry& entry : log.entries) {
    if (entry.kind == CollectionKind::cms_cycle) {
      if (entry.old && entry.old->capacity != 0)
        cycle_percents.push_back(100 * entry.old->before / entry.old->capacity);
      continue;
    }
    if (entry.pretenured != 0) pretenured.push_back(entry.pretenured);
    const std::optional<std::size_t> refill_before = std::exchange(refill, std::nullopt);
    if (entry.kind == CollectionKind::young && !is_requested(entry)) {
      const std::size_t growth = growth_over(entry);
      (survivor_space_empty ? survivors : growths).push_back(growth);
      if (survivor_space_empty) refill = growth;
      if (refill_before) drops.push_back(excess(*refill_before, growth));
    }
    survivor_space_empty = entry.kind == CollectionKind::full;
  }
  summary.usual_growth = median(growths.empty() ? survivors : growths);
  summary.usual_survivors =
      drops.empty() ? std::max(median(survivors), summary.usual_growth) : summary.usual_growth + median(drops);
  summary.usual_pretenured = median(pretenured);
  if (!cycle_percents.empty()) summary.usual_cycle_percent = median(cycle_percents);
}

}  // namespace

std::size_t growth_over(const Entry& young) { return excess(young.allocated + young.heap.after, young.heap.before); }

Summary summarize(const GcLog& log) {
  Summary summary{.seconds = seconds_covered(log), .most_metaspace = log.metaspace_committed};
  for (const Entry& entry : log.entries) {
    const bool is_full = entry.kind == CollectionKind::full;
    (is_full ? summary.full : entry.kind == CollectionKind::young ? summary.young : summary.cycles).add(entry.pause);
    summary.allocated += entry.allocated + entry.pretenured;
    summary.largest_heap = std::max(summary.largest_heap, entry.heap.capacity);
    if (is_full) summary.most_live = std::max(summary.most_live, entry.heap.after);
    if (entry.metaspace) summary.most_metaspace = std::max(summary.most_metaspace, entry.metaspace->before);
    summary.promotion_failed |= entry.prelude == Prelude::promotion_failed;
    summary.concurrent_mode_failure |= entry.concurrent_mode_failure;
  }
  find_geometry(log, summary);
  find_habits(log, summary);
  return summary;
}

}  // namespace nmt::heap::log
