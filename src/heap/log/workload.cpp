// A log shows how much was allocated, how much outlived each young collection, and what full ones left. The script
// reproduces those with garbage and five pools:
//
//   recent   a small ring: what is in flight at any young collection, and dead by the next
//   aging    a large ring: what lives long enough to be promoted, and then dies in old
//   kept     never replaced: the rise in what full collections leave
//   large    what went straight to old, as much of it as stayed alive
//   classes  class loaders, as many as stayed loaded
#include "heap/log/workload.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <ranges>
#include <utility>

#include "base/sizes.h"
#include "heap/flags/flag_words.h"
#include "heap/input_error.h"
#include "heap/log/cursor.h"
#include "heap/log/growth.h"

namespace nmt::heap::log {
namespace {

constexpr std::size_t kArrayHeader = 16;
constexpr std::size_t kClassBytes = 872;  // of metaspace, for each class of a script's `loader`
// Each interval is allocated in this many rounds, so that the pools' objects are spread over eden.
constexpr std::size_t kRounds = 16;
// Objects are this far below a power of two, so that they fill Parallel's promotion buffers.
constexpr std::size_t kSlack = 8;
constexpr std::size_t kMostPausesAfterError = 3;

// A log gives the metaspace in use, but collections follow what is committed, and small loaders commit far more.
struct LoaderShape {
  std::size_t classes;
  std::size_t committed;

  std::size_t used() const { return classes * kClassBytes + 80; }
  std::size_t in_heap() const { return classes * 120 + 752; }
};
constexpr auto kLoaderShapes = std::to_array<LoaderShape>(
    {{500, 472 * kKiB}, {9, 10 * kKiB}, {6, 8 * kKiB}, {4, 8 * kKiB}, {3, 6 * kKiB}, {2, 6 * kKiB}, {1, 6 * kKiB}});

// What the program did between two collections, in bytes.
struct Interval {
  std::size_t allocated = 0;
  std::size_t lasting = 0;  // the part of it for `aging` and `kept`
  std::size_t kept = 0;
  std::size_t recent = 0;  // what else was alive at its end
  std::size_t large = 0;
  std::size_t metaspace = 0;
  bool ends_in_system_gc = false;
};

struct Model {
  std::vector<Interval> intervals;
  std::size_t recent = 0;
  std::size_t aging = 0;
  std::size_t large_objects = 0;
  std::size_t resident = 0;
  std::size_t resident_metaspace = 0;
  std::size_t live_metaspace = 0;  // beyond the resident
  LoaderShape loader = kLoaderShapes.front();
};

std::size_t scaled(std::size_t bytes, std::size_t part, std::size_t whole) {
  if (whole == 0) return 0;
  return static_cast<std::size_t>(static_cast<double>(bytes) * static_cast<double>(part) / static_cast<double>(whole));
}

bool is_forced_full(const Entry* entry) { return entry->kind == CollectionKind::full && !is_requested(*entry); }

std::vector<const Entry*> last_pauses(const GcLog& log) {
  std::vector<const Entry*> pauses;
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

void fit_intervals(const std::vector<const Entry*>& pauses, const Summary& summary, Model& model) {
  const std::size_t lasting = usual_lasting(summary);
  model.recent = summary.usual_survivors - lasting;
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
      interval.ends_in_system_gc = is_requested(*entry);
    }
    const bool shows_survivors = entry->kind == CollectionKind::young && entry->young;
    const std::size_t was_old = shows_survivors ? excess(entry->heap.before, entry->young->before) : 0;
    interval.recent = std::min(model.recent, excess(entry->heap.after, was_old + interval.lasting));
    model.intervals.push_back(interval);
    previous = entry;
  }
  // The last collection needs an allocation to set it off.
  if (!is_requested(*pauses.back())) model.intervals.push_back({.allocated = summary.geometry.eden / 8});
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
bool hides_unloading(const std::vector<const Entry*>& pauses) {
  std::size_t last = 0;
  for (const Entry* entry : pauses) {
    if (!entry->metaspace || !entry->is(Cause::metadata_threshold)) continue;
    if (entry->metaspace->before <= std::exchange(last, entry->metaspace->after)) return true;
  }
  return false;
}

void fit_classes(const GcLog& log, const std::vector<const Entry*>& pauses, Model& model) {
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

// For each pause that shows what was live, the least that is live from then on.
std::vector<std::optional<std::size_t>> find_floors(const std::vector<const Entry*>& pauses) {
  // Sweeps are a rougher guide, for logs that have no better one.
  const bool trust_sweeps = std::ranges::none_of(pauses, is_forced_full);
  std::vector<std::optional<std::size_t>> floors(pauses.size());
  std::optional<std::size_t> floor;
  for (std::size_t index = pauses.size(); index-- > 0;) {
    if (const auto live = live_after(*pauses[index], trust_sweeps && index > 0 ? pauses[index - 1] : nullptr)) {
      floors[index] = floor = std::min(floor.value_or(*live), *live);
    }
  }
  return floors;
}

// Young collections only hint at what lasts, so a floor that shows more overrules them. Returns the bytes that it
// added.
std::size_t make_last(std::span<Interval> intervals, std::size_t bytes) {
  const auto passing = [](const Interval& interval) { return interval.allocated - interval.lasting; };
  const std::size_t all = std::ranges::fold_left(intervals | std::views::transform(passing), 0UZ, std::plus{});
  std::size_t added = 0;
  for (Interval& interval : intervals) {
    const std::size_t share = std::min(scaled(passing(interval), bytes, all), passing(interval));
    interval.lasting += share;
    added += share;
  }
  return added;
}

// `aging` is as large as the first floor that follows any promotion. Where the floor rises later, `kept` takes the
// rise.
void fit_pools(const std::vector<const Entry*>& pauses, const Summary& summary, Model& model) {
  const std::vector<std::optional<std::size_t>> floors = find_floors(pauses);
  std::size_t first = 0;  // the first interval since the last floor
  std::size_t lasting = 0;
  std::size_t held = model.resident + model.recent;
  bool promoted = false;
  for (std::size_t index = 0; index < pauses.size(); ++index) {
    lasting += model.intervals[index].lasting;
    promoted |= !is_requested(*pauses[index]);
    const std::optional<std::size_t> floor = floors[index];
    if (!floor) continue;
    if (summary.usual_pretenured == 0) {
      lasting +=
          make_last(std::span{model.intervals}.subspan(first, index + 1 - first), excess(*floor, held + lasting));
    }
    const std::size_t rise = std::min(excess(*floor, held), lasting);
    held += rise;
    if (const std::size_t size = summary.usual_pretenured; size != 0) {
      model.large_objects = (excess(*floor, held) + size / 2) / size;
    }
    if (promoted && model.aging == 0) {
      model.aging = rise;
    } else if (rise != 0) {
      for (; first <= index; ++first)
        model.intervals[first].kept = scaled(model.intervals[first].lasting, rise, lasting);
    }
    first = index + 1;
    lasting = 0;
  }
  // With nothing to show that any of it died, all of it lives.
  if (model.aging == 0) model.aging = lasting;
}

// What the heap held when the fitted part of the log starts, as far as it turned out to be live.
std::size_t resident_at_start(const std::vector<const Entry*>& pauses, const Summary& summary) {
  std::size_t resident = excess(pauses.front()->heap.before, pauses.front()->allocated + pauses.front()->pretenured);
  for (const Entry* entry : pauses) {
    if (entry->kind != CollectionKind::full) continue;
    // Some of it must be left to `aging`, or nothing would live long enough to be promoted.
    resident = std::min(resident, excess(entry->heap.after, summary.usual_survivors + 2 * summary.geometry.survivor));
  }
  return resident;
}

class ScriptWriter {
 public:
  ScriptWriter(const Model& model, const Geometry& geometry)
      : model_(model),
        eden_(geometry.eden),
        object_(std::clamp<std::size_t>(std::bit_floor(geometry.eden / 4096), 256, 64 * kKiB) - kSlack) {}

  std::string write() {
    std::string steps;
    std::string last;
    std::size_t repeats = 0;
    const auto flush = [&] {
      steps += repeats > 1 ? fmt::format("repeat {}\n{}end\n", repeats, indented(last)) : last;
    };
    for (const Interval& interval : model_.intervals) {
      std::string text = steps_for(interval);
      if (text.empty()) continue;
      if (text != last) {
        flush();
        last = std::move(text);
        repeats = 0;
      }
      ++repeats;
    }
    flush();
    return pool("recent", model_.recent / object_) + pool("aging", model_.aging / object_) +
           pool("kept", kept_objects_) + pool("large", model_.large_objects) +
           pool("classes", model_.live_metaspace / model_.loader.used()) + steps;
  }

 private:
  static std::string pool(std::string_view name, std::size_t slots) {
    return fmt::format("pool {} {}\n", name, std::max<std::size_t>(slots, 1));
  }

  static std::string indented(std::string_view lines) {
    std::string text;
    for (const char character : lines) text.append(text.empty() || text.back() == '\n' ? 2 : 0, ' ') += character;
    return text;
  }

  // Whole units, with the remainder carried over to the next interval.
  static std::size_t draw(std::size_t& account, std::size_t bytes, std::size_t unit) {
    account += bytes;
    return std::exchange(account, account % unit) / unit;
  }

  std::string objects(std::size_t count, std::string_view into) const {
    if (count == 0) return {};
    return fmt::format("repeat {}\n  new {}{}\nend\n", count, object_ - kArrayHeader, into);
  }

  std::string steps_for(const Interval& interval) {
    const std::size_t unit = object_ * kRounds;
    const std::size_t loaders = draw(metaspace_, interval.metaspace, model_.loader.used());
    const std::size_t all = draw(allocated_, excess(interval.allocated, loaders * model_.loader.in_heap()), unit);
    const std::size_t kept = std::min(draw(kept_, interval.kept, unit), all);
    const std::size_t aging = std::min(draw(aging_, interval.lasting - interval.kept, unit), all - kept);
    // Twice its size passes through `recent` in an interval, so that none of it is there at two collections.
    const bool is_quiet = interval.recent < model_.recent / 2;
    const std::size_t recent = std::min((is_quiet ? interval.recent : 2 * model_.recent) / unit, all - kept - aging);
    kept_objects_ += kept * kRounds;

    std::string steps = (is_quiet ? "clear recent\n" : "") + large_objects(interval.large);
    const std::string round = objects(kept, " into kept") + objects(aging, " into aging") +
                              objects(recent, " into recent") + objects(all - kept - aging - recent, "");
    if (!round.empty()) steps += fmt::format("repeat {}\n{}end\n", kRounds, indented(round));
    if (loaders != 0)
      steps += fmt::format("repeat {}\n  loader {} into classes\nend\n", loaders, model_.loader.classes);
    return interval.ends_in_system_gc ? steps + "gc\n" : steps;
  }

  // What went straight to old: as few arrays as are each too large for eden, or else just one.
  std::string large_objects(std::size_t bytes) const {
    if (bytes == 0) return {};
    const std::size_t count = std::max({bytes / (eden_ + object_), bytes / kGiB + 1, std::size_t{1}});
    return fmt::format("repeat {}\n  new {}{}\nend\n", count, excess(bytes / count, kArrayHeader),
                       model_.large_objects != 0 ? " into large" : "");
  }

  const Model& model_;
  std::size_t eden_;
  std::size_t object_;  // with its header
  std::size_t allocated_ = 0;
  std::size_t kept_ = 0;
  std::size_t aging_ = 0;
  std::size_t metaspace_ = 0;
  std::size_t kept_objects_ = 0;
};

std::vector<std::string> flags_like(const GcLog& log, const Geometry& geometry) {
  if (log.flags) {
    std::vector<std::string> flags = log.flag_words;
    std::erase_if(flags, [&](const std::string& word) {
      return std::ranges::contains(log.flags->unmodelled, word) || word.contains("Print") || word.contains("HeapDump");
    });
    return flags;
  }
  const CollectorKind collector = log.collector.value_or(CollectorKind::serial);
  const std::size_t heap = round_up(geometry.heap(), 2 * kMiB);
  // A heap that grew starts small again. Serial keeps the generations' ratio as it grows.
  if (const std::size_t first = log.entries.front().heap.capacity;
      collector == CollectorKind::serial && first < heap / 4 * 3) {
    return {"-XX:+UseSerialGC", size_flag("-Xms", round_up(first + 1, kMiB)),
            size_flag("-Xmx", std::max(log.max_heap, heap))};
  }
  const std::size_t ratio = std::max<std::size_t>((geometry.eden + geometry.survivor / 2) / geometry.survivor, 1);
  std::vector<std::string> flags{collector == CollectorKind::serial ? "-XX:+UseSerialGC"
                                 : collector == CollectorKind::cms  ? "-XX:+UseConcMarkSweepGC"
                                                                    : "-XX:+UseParallelGC",
                                 size_flag("-Xms", heap), size_flag("-Xmx", heap), size_flag("-Xmn", geometry.young()),
                                 fmt::format("-XX:SurvivorRatio={}", ratio)};
  if (flags.front() == "-XX:+UseParallelGC") flags.emplace_back("-XX:-UseAdaptiveSizePolicy");
  return flags;
}

}  // namespace

Workload fit_workload(const GcLog& log, const Summary& summary) {
  const std::vector<const Entry*> pauses = last_pauses(log);
  if (pauses.empty()) throw InputError("the log holds no collection to fit a workload to");
  Model model{.resident = resident_at_start(pauses, summary)};
  fit_intervals(pauses, summary, model);
  fit_classes(log, pauses, model);
  fit_pools(pauses, summary, model);

  Workload workload{.resident = model.resident,
                    .resident_metaspace = model.resident_metaspace,
                    .flags = flags_like(log, summary.geometry),
                    .ends_exhausted = finds_heap_exhausted(*pauses.back())};
  if (workload.ends_exhausted) {
    // The program wanted more than the heap had left. How much more, the log cannot show.
    const std::size_t rest = excess(summary.geometry.heap(), pauses.back()->heap.after) + summary.geometry.eden / 8;
    model.intervals.back() = {.allocated = rest, .lasting = rest, .kept = rest, .recent = model.recent};
  }
  for (const Entry* entry : pauses) {
    ++(entry->kind == CollectionKind::young ? workload.young : workload.full);
    workload.allocated += entry->allocated + entry->pretenured;
  }
  workload.script = ScriptWriter{model, summary.geometry}.write();
  return workload;
}

}  // namespace nmt::heap::log
