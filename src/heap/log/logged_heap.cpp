#include "heap/log/logged_heap.h"

#include <fmt/core.h>

#include "base/sizes.h"
#include "heap/flags/flag_words.h"

namespace nmt::heap::log {
namespace {

using FlagWords = std::vector<std::string>;

FlagWords own_flags(const GcLog& log, const JvmFlags& parsed, const FittedPauses& pauses) {
  const bool needs_system_gc =
      std::ranges::any_of(pauses, [](const Entry* entry) { return becomes_system_gc(*entry); });
  FlagWords flags = log.flag_words;
  std::erase_if(flags, [&](const std::string& word) {
    return std::ranges::contains(parsed.unmodelled, word) || word.contains("Print") || word.contains("HeapDump") ||
           (needs_system_gc && word.contains("DisableExplicitGC"));
  });
  return flags;
}

std::string collector_flag(const GcLog& log) {
  if (log.is_parallel()) return "-XX:+UseParallelGC";
  return log.collector == CollectorKind::cms ? "-XX:+UseConcMarkSweepGC" : "-XX:+UseSerialGC";
}

FlagWords fixed_heap(const GcLog& log, const Geometry& geometry) {
  const std::size_t heap = round_up(geometry.heap(), 2 * kMiB);
  const std::size_t ratio = std::max<std::size_t>((geometry.eden + geometry.survivor / 2) / geometry.survivor, 1);
  FlagWords flags{collector_flag(log), size_flag("-Xms", heap), size_flag("-Xmx", heap),
                  size_flag("-Xmn", geometry.young()), fmt::format("-XX:SurvivorRatio={}", ratio)};
  if (log.is_parallel()) flags.emplace_back("-XX:-UseAdaptiveSizePolicy");
  return flags;
}

// Where the spaces changed size, the fixed ones that would have been collected as often.
std::optional<Geometry> mean_geometry(const Geometry& last, const FittedPauses& pauses) {
  std::size_t count = 0;
  Geometry sum;
  for (const Entry* entry : pauses) {
    if (entry->kind != CollectionKind::young || becomes_system_gc(*entry)) continue;
    ++count;
    sum.eden += entry->allocated;
    sum.survivor += entry->young ? excess(entry->young->capacity, entry->allocated) : last.survivor;
  }
  if (count == 0) return std::nullopt;
  // -Xmn and SurvivorRatio give only whole ratios, and eden matters more.
  constexpr std::size_t kStep = 512 * kKiB;
  const std::size_t eden = std::max(round_down(sum.eden / count + kStep / 2, kStep), kStep);
  const std::size_t survivor = std::max(sum.survivor / count, kStep);
  const std::size_t ratio = std::max<std::size_t>((eden + survivor / 2) / survivor, 1);
  return Geometry{eden, std::max(round_down(eden / ratio, kStep), kStep), last.old};
}

}  // namespace

std::vector<FlagWords> flags_like(const GcLog& log, const Summary& summary, const FittedPauses& pauses) {
  const Geometry& last = summary.geometry;
  std::vector<FlagWords> choices;
  if (log.flags) {
    choices.push_back(own_flags(log, *log.flags, pauses));
    // The simulation can only estimate what the adaptive size policy did.
    if (!log.is_parallel() || !log.flags->adaptive_size_policy) return choices;
  }
  choices.push_back(fixed_heap(log, last));
  if (const auto mean = mean_geometry(last, pauses)) choices.push_back(fixed_heap(log, *mean));
  if (log.flags) return choices;

  const std::size_t heap = round_up(last.heap(), 2 * kMiB);
  const std::size_t first = pauses.front()->heap.capacity;
  const bool grew = first < heap / 4 * 3;
  // Old may not have grown as far as it could, but by default young never passes a third of the maximum.
  const std::size_t most = std::max({log.max_heap, heap, grew ? round_up(3 * last.young(), 2 * kMiB) : 0});
  const FlagWords unfixed{collector_flag(log), size_flag("-Xms", grew ? round_up(first + 1, kMiB) : heap),
                          size_flag("-Xmx", most)};
  // Only Serial grows by rules that the simulation knows.
  const bool is_likeliest = grew && log.collector.value_or(CollectorKind::serial) == CollectorKind::serial;
  choices.insert(is_likeliest ? choices.begin() : choices.end(), unfixed);
  return choices;
}

}  // namespace nmt::heap::log
