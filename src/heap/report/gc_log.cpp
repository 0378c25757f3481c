#include "heap/report/gc_log.h"

#include <fmt/core.h>

#include "heap/collectors/collector.h"

namespace nmt::heap {
namespace {

constexpr std::string_view kSeconds = "0.0000000 secs]";
constexpr std::string_view kTimes = " [Times: user=0.00 sys=0.00, real=0.00 secs] \n";

std::string stamp_of(Moment moment) {
  return fmt::format("{:.3f}: ", std::chrono::duration<double>{moment.time}.count());
}

std::string change(std::size_t before, std::size_t after, std::size_t capacity) {
  return fmt::format("{}K->{}K({}K)", before / kKiB, after / kKiB, capacity / kKiB);
}

// One survivor space is always empty, and is not counted.
std::size_t young_capacity(const Occupancy& state) { return state.committed.eden + state.committed.survivor; }
std::size_t heap_capacity(const Occupancy& state) { return young_capacity(state) + state.committed.old; }

template <class Part>
std::string young_change(const Part& part) {
  // A failed collection leaves both survivor spaces in use.
  const std::size_t capacity = young_capacity(part.after);
  return change(part.before.young(), std::min(part.after.young(), capacity), capacity);
}

std::string old_change(const FullPart& part) {
  return change(part.before.old, part.after.old, part.after.committed.old);
}

std::string old_and_heap(const Occupancy& now) {
  return fmt::format("{}K({}K)] {}K({}K), {}{}", now.old / kKiB, now.committed.old / kKiB, now.heap() / kKiB,
                     heap_capacity(now) / kKiB, kSeconds, kTimes);
}

std::string concurrent_phase(const std::string& stamp, std::string_view name) {
  return fmt::format("{0}[CMS-concurrent-{1}-start]\n{0}[CMS-concurrent-{1}: 0.000/0.000 secs]{2}", stamp, name,
                     kTimes);
}

}  // namespace

GcLog::Names GcLog::names_for(CollectorKind collector) {
  switch (collector) {
    case CollectorKind::parallel: return {"PSYoungGen", "PSOldGen", "PSYoungGen     ", "PSOldGen       "};
    case CollectorKind::parallel_old: return {"PSYoungGen", "ParOldGen", "PSYoungGen     ", "ParOldGen      "};
    case CollectorKind::cms: return {"ParNew", "CMS", "par new generation  ", "concurrent mark-sweep generation"};
    default: return {"DefNew", "Tenured", "def new generation  ", "tenured generation  "};
  }
}

GcLog::GcLog(std::FILE* stream, const JvmFlags& flags, bool perm_gen)
    : stream_(stream),
      flags_(flags),
      names_(names_for(flags.collector())),
      metadata_name_(perm_gen ? "Perm" : "Metaspace") {}

void GcLog::write(const Pause& pause, Moment moment) const {
  const std::string stamp = stamp_of(moment);
  const Occupancy& before = pause.young ? pause.young->before : pause.full.value().before;
  const Occupancy& after = pause.full ? pause.full->after : pause.young.value().after;
  std::string line = fmt::format("{}[{} ({}) {} {}", stamp, pause.young ? "GC" : "Full GC", name_of(pause.cause),
                                 flags_.is_parallel() ? parallel_parts(pause) : serial_parts(pause, stamp),
                                 change(before.heap(), after.heap(), heap_capacity(after)));
  if (pause.full) {
    line +=
        fmt::format(", [{}: {}]", metadata_name_, change(before.metaspace, after.metaspace, after.metaspace_committed));
  }
  put(fmt::format("{}, {}{}", line, kSeconds, kTimes));
}

std::string GcLog::serial_parts(const Pause& pause, const std::string& stamp) const {
  std::string text;
  if (const auto& young = pause.young) {
    const std::string_view failure = names_.young == "DefNew" ? " (promotion failed) " : " (promotion failed)";
    text = fmt::format("{}[{}{}{}: {}, {}", stamp, names_.young, young->scavenge.failed() ? failure : "", ages(*young),
                       young_change(*young), kSeconds);
  }
  if (const auto& full = pause.full) {
    const std::string_view ending =
        pause.is_concurrent_mode_failure() ? " (concurrent mode failure)" : " (concurrent mode interrupted)";
    text +=
        fmt::format("{}[{}{}: {}, {}", stamp, names_.old, full->ended_cycle ? ending : "", old_change(*full), kSeconds);
  }
  return text;
}

std::string GcLog::parallel_parts(const Pause& pause) const {
  if (const auto& young = pause.young) {
    return fmt::format("{}{}[{}: {}]", ages(*young), young->scavenge.failed() ? "--" : "", names_.young,
                       young_change(*young));
  }
  return fmt::format("[{}: {}] [{}: {}]", names_.young, young_change(pause.full.value()), names_.old,
                     old_change(pause.full.value()));
}

std::string GcLog::ages(const YoungPart& young) const {
  if (!flags_.print_tenuring_distribution || !young.succeeded()) return {};
  std::string text = fmt::format("\nDesired survivor size {} bytes, new threshold {} (max {})\n",
                                 young.after.committed.survivor * flags_.target_survivor_ratio / 100,
                                 young.tenuring_threshold, max_tenuring_threshold(flags_));
  std::size_t total = 0;
  for (std::size_t age = 1; age < young.scavenge.ages.size() && !flags_.is_parallel(); ++age) {
    const std::size_t bytes = young.scavenge.ages[age];
    if (bytes != 0) text += fmt::format("- age {:3}: {:10} bytes, {:10} total\n", age, bytes, total += bytes);
  }
  return text;
}

void GcLog::write_cycle_start(const Occupancy& now, Moment moment) const {
  const std::string stamp = stamp_of(moment);
  put(fmt::format("{0}[GC (CMS Initial Mark) [1 CMS-initial-mark: {1}{0}[CMS-concurrent-mark-start]\n", stamp,
                  old_and_heap(now)));
}

void GcLog::write_cycle_end(const Occupancy& now, Moment moment) const {
  const std::string stamp = stamp_of(moment);
  put(fmt::format("{}[CMS-concurrent-mark: 0.000/0.000 secs]{}", stamp, kTimes));
  put(fmt::format("{}[GC (CMS Final Remark) [YG occupancy: {} K ({} K)][1 CMS-remark: {}", stamp, now.young() / kKiB,
                  young_capacity(now) / kKiB, old_and_heap(now)));
  put(concurrent_phase(stamp, "sweep") + concurrent_phase(stamp, "reset"));
}

void GcLog::write_heap(const Occupancy& now) const {
  const auto space = [](std::string_view name, std::size_t used, std::size_t capacity) {
    return fmt::format("  {:4} space {}K, {:3}% used\n", name, capacity / kKiB, used * 100 / capacity);
  };
  put(fmt::format("Heap\n {} total {}K, used {}K\n", names_.young_space, young_capacity(now) / kKiB,
                  now.young() / kKiB));
  put(space("eden", now.eden, now.committed.eden) + space("from", now.survivor, now.committed.survivor) +
      space("to", 0, now.committed.survivor));
  put(fmt::format(" {} total {}K, used {}K\n {:15} used {}K, committed {}K\n", names_.old_space,
                  now.committed.old / kKiB, now.old / kKiB, metadata_name_, now.metaspace / kKiB,
                  now.metaspace_committed / kKiB));
}

}  // namespace nmt::heap
