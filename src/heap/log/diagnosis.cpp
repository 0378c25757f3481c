#include "heap/log/diagnosis.h"

#include <cmath>

namespace nmt::heap::log {
namespace {

// A full collection, with what came before and after it.
struct Scene {
  const Entry& full;
  const Entry* previous;  // young or full, as are these two
  const Entry* earlier;
  const Entry* next;
  bool heap_grows;
};

bool is_for_allocation(const Entry& entry) {
  return entry.is(Cause::allocation_failure) || entry.is(Cause::ergonomics) || entry.cause == "GCLocker Initiated GC" ||
         entry.cause == "unknown";
}

// Parallel's survivor spaces change size all the time, which moves the heap's capacity by up to a tenth.
bool has_grown(const Entry& from, const Entry& to) {
  const bool old_grew = from.old && to.old && to.old->capacity > from.old->capacity + from.old->capacity / 50;
  return old_grew || to.heap.capacity > from.heap.capacity + from.heap.capacity / 8;
}

class Examiner {
 public:
  Examiner(const GcLog& log, const Summary& summary)
      : log_(log),
        summary_(summary),
        is_cms_(log.collector == CollectorKind::cms),
        can_start_cycles_earlier_(is_cms_ && earlier_cycle_percent(log, summary)),
        system_gc_remedy_(system_gc_remedy()) {}

  Diagnosis examine(const Scene& scene) const {
    const Trigger trigger = trigger_of(scene);
    return {&scene.full, trigger, remedy_for(trigger, scene)};
  }

 private:
  Trigger trigger_of(const Scene& scene) const {
    const Entry& full = scene.full;
    if (full.is(Cause::system_gc)) return Trigger::system_gc;
    if (is_requested(full)) return Trigger::tool;
    if (is_last_ditch(full)) return Trigger::metaspace_full;
    if (full.is(Cause::metadata_threshold)) {
      return scene.next != nullptr && is_last_ditch(*scene.next) ? Trigger::metaspace_full
                                                                 : Trigger::metaspace_threshold;
    }
    if (full.is(Cause::perm_gen_full) || filled_perm_gen(full)) return Trigger::perm_gen_full;
    if (is_for_code_cache(full)) return Trigger::code_cache;
    return is_for_allocation(full) ? allocation_trigger(scene) : Trigger::other;
  }

  // Before JDK 8 there is no cause in the log.
  bool filled_perm_gen(const Entry& full) const {
    return log_.perm_gen && full.cause == "unknown" && full.prelude == Prelude::none && full.metaspace &&
           full.metaspace->before > full.metaspace->capacity / 100 * 98;
  }

  Trigger allocation_trigger(const Scene& scene) const {
    const Entry& full = scene.full;
    const bool old_had_room = old_free(full) > old_capacity(full) / 10;
    if (is_cms_ && full.prelude == Prelude::promotion_failed && old_had_room) return Trigger::fragmentation;
    if (full.concurrent_mode_failure) return Trigger::concurrent_mode_failure;
    if (found_heap_full(scene)) return Trigger::heap_full;
    switch (full.prelude) {
      case Prelude::promotion_failed: return Trigger::promotion_failed;
      case Prelude::young_skipped: return Trigger::no_guarantee;
      case Prelude::old_only: return Trigger::large_object;
      case Prelude::young_ran: return trigger_after_young(scene);
      case Prelude::none: break;
    }
    if (scene.previous == nullptr || full.is(Cause::ergonomics)) return Trigger::no_guarantee;
    const bool eden_had_room = full.allocated < summary_.geometry.eden / 2 && !scene.heap_grows;
    return eden_had_room ? Trigger::large_object : Trigger::no_guarantee;
  }

  // What a full collection cannot fit into old stays in eden, and then no young collection can run.
  bool found_heap_full(const Scene& scene) const {
    const Entry* const previous = scene.previous;
    return previous != nullptr && previous->kind == CollectionKind::full && !scene.heap_grows &&
           previous->heap.after >= old_capacity(*previous);
  }

  Trigger trigger_after_young(const Scene& scene) const {
    const Entry& full = scene.full;
    if (full.is(Cause::ergonomics)) return Trigger::next_promotion;
    const bool resizes_in_young = log_.collector == CollectorKind::serial || is_cms_ || !log_.collector;
    const bool grew =
        scene.earlier == nullptr ? scene.heap_grows : scene.previous->heap.capacity > scene.earlier->heap.capacity;
    if (resizes_in_young && grew) return Trigger::old_expanded;
    const bool filled_old = scene.previous->heap.after > old_capacity(full) / 100 * 97;
    return filled_old ? Trigger::next_promotion : Trigger::large_object;
  }

  Remedy remedy_for(Trigger trigger, const Scene& scene) const {
    switch (trigger) {
      case Trigger::system_gc: return system_gc_remedy_;
      case Trigger::tool:
      case Trigger::other: return Remedy::none;
      case Trigger::metaspace_threshold: return Remedy::higher_metaspace_threshold;
      case Trigger::metaspace_full: return Remedy::more_metaspace;
      case Trigger::perm_gen_full: return Remedy::more_perm_gen;
      case Trigger::code_cache: return Remedy::more_code_cache;
      case Trigger::old_expanded: return Remedy::larger_initial_heap;

      default: return heap_remedy(trigger, scene);
    }
  }

  Remedy system_gc_remedy() const {
    if (follows_rmi_timer()) return Remedy::slower_rmi_timer;
    return suspects_buffers() ? Remedy::more_direct_memory : Remedy::ignore_system_gc;
  }

  // Dead buffers fill their limit when too little else is allocated to bring on a young collection.
  bool is_idle_system_gc(const Entry& entry) const {
    return entry.is(Cause::system_gc) && entry.prelude != Prelude::young_ran &&
           entry.allocated < summary_.geometry.eden / 10;
  }

  bool suspects_buffers() const {
    const bool has_limit = log_.flags && log_.flags->max_direct_memory;
    const auto idle = std::ranges::count_if(log_.entries, [&](const Entry& entry) { return is_idle_system_gc(entry); });
    const auto calls = std::ranges::count_if(log_.entries, [](const Entry& entry) {
      return entry.kind == CollectionKind::full && entry.is(Cause::system_gc);
    });
    return idle >= (has_limit ? 2 : 5) && 2 * idle > calls;
  }

  Remedy heap_remedy(Trigger trigger, const Scene& scene) const {
    if (scene.heap_grows) return Remedy::larger_initial_heap;
    if (summary_.most_live > summary_.geometry.old / 3 * 2) {
      const bool may_grow = log_.max_heap > summary_.largest_heap + summary_.geometry.young() / 2;
      return may_grow ? Remedy::larger_initial_heap : Remedy::larger_heap;
    }
    if (trigger == Trigger::large_object) {
      const bool pretenures = log_.flags && log_.flags->pretenure_threshold != 0 && !log_.flags->is_parallel();
      return pretenures ? Remedy::no_pretenuring : Remedy::larger_young;
    }
    return can_start_cycles_earlier_ ? Remedy::earlier_cycle : Remedy::larger_young;
  }

  std::size_t young_capacity() const { return summary_.geometry.eden + summary_.geometry.survivor; }

  std::size_t old_capacity(const Entry& entry) const {
    return entry.old ? entry.old->capacity
                     : std::max(excess(entry.heap.capacity, young_capacity()), entry.heap.capacity / 4);
  }

  std::size_t old_free(const Entry& full) const {
    return excess(old_capacity(full), full.old ? full.old->before : excess(full.heap.before, summary_.geometry.eden));
  }

  // RMI calls System.gc() once an hour by default.
  bool follows_rmi_timer() const {
    std::vector<double> gaps;
    std::optional<double> last;
    for (const Entry& entry : log_.entries) {
      if (entry.kind != CollectionKind::full || !entry.is(Cause::system_gc) || !entry.time) continue;
      if (last) gaps.push_back(*entry.time - *last);
      last = entry.time;
    }
    constexpr double kRmiInterval = 3600;
    return gaps.size() >= 2 && std::abs(median(gaps) - kRmiInterval) < kRmiInterval / 100;
  }

  const GcLog& log_;
  const Summary& summary_;
  bool is_cms_;
  bool can_start_cycles_earlier_;
  Remedy system_gc_remedy_;
};

}  // namespace

std::optional<std::size_t> earlier_cycle_percent(const GcLog& log, const Summary& summary) {
  constexpr std::size_t kDefaultPercent = 92;
  constexpr std::size_t kHighestAdvised = 70;
  constexpr std::size_t kMargin = 15;
  const auto from_flags = log.flags ? log.flags->cms_initiating_occupancy : std::nullopt;
  const std::size_t now = from_flags.value_or(summary.usual_cycle_percent.value_or(kDefaultPercent));
  const std::size_t earlier = std::min(excess(now, kMargin), kHighestAdvised);
  const std::size_t live = 100 * summary.most_live / std::max<std::size_t>(summary.geometry.old, 1);
  return earlier >= live + kMargin ? std::optional{earlier} : std::nullopt;
}

std::vector<Diagnosis> diagnose(const GcLog& log, const Summary& summary) {
  std::vector<const Entry*> pauses;
  for (const Entry& entry : log.entries) {
    if (entry.kind != CollectionKind::cms_cycle) pauses.push_back(&entry);
  }
  const auto pause_at = [&](std::size_t index) { return index < pauses.size() ? pauses[index] : nullptr; };

  const Examiner examiner{log, summary};
  std::vector<Diagnosis> found;
  for (std::size_t index = 0; index < pauses.size(); ++index) {
    const Entry& entry = *pauses[index];
    if (entry.kind != CollectionKind::full) continue;
    // JDK 8 logs the capacity from before the resizing, and later versions that from after it.
    const Entry* const previous = pause_at(index - 1);
    const Entry* const next = pause_at(index + 1);
    const bool grows = has_grown(previous != nullptr ? *previous : entry, next != nullptr ? *next : entry);
    found.push_back(examiner.examine({entry, previous, pause_at(index - 2), next, grows}));
  }
  return found;
}

}  // namespace nmt::heap::log
