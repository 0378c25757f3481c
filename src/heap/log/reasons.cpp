// The words for each trigger of diagnosis.h.
#include <fmt/core.h>

#include <array>
#include <utility>

#include "heap/log/diagnosis.h"

namespace nmt::heap::log {
namespace {

struct TriggerWords {
  std::string_view name;
  std::string_view title;
  std::string_view reason;
};

constexpr auto kTriggerWords = std::to_array<TriggerWords>({
    {"system-gc", "System.gc() was called",
     "The program or a library called System.gc(). The JDK does so itself for RMI, and when direct buffers reach "
     "their limit."},
    {"tool", "a tool asked for it", "A tool such as jmap, jcmd or a profiler asked for a collection."},
    {"metaspace-threshold", "metaspace passed its threshold",
     "Loading classes took metaspace past its threshold, and only a full collection can unload any."},
    {"metaspace-full", "metaspace was full",
     "Metaspace or the compressed class space was at its limit, and unloading classes made no room. What follows a "
     "last-ditch collection is usually an OutOfMemoryError."},
    {"permgen-full", "PermGen was full", "Classes and interned strings filled the permanent generation."},
    {"code-cache", "the code cache was filling up",
     "The code cache was filling up, and only a full collection can unload compiled code."},
    {"concurrent-mode-failure", "concurrent mode failure",
     "Concurrent mode failure: old ran out of room before the concurrent cycle could free any, so the program was "
     "stopped for a full collection."},
    {"fragmentation", "promotion failed in a fragmented old generation",
     "Promotion failed though old had room: it was fragmented, with no hole large enough, and CMS compacts only in a "
     "full collection."},
    {"promotion-failed", "promotion failed",
     "Promotion failed: more survived the young collection than old had room for."},
    {"promotion-guarantee", "old could not guarantee promotion",
     "A young collection was not tried: old had less room than the last ones promoted."},
    {"old-nearly-full", "old was nearly full",
     "The young collection left old with less room than the next one was expected to promote."},
    {"old-expanded", "old had to grow",
     "Old had to grow to take the promoted objects, and each such step costs a full collection."},
    {"large-object", "no room for a large object",
     "An object that is too large for eden, or is pretenured, found no room in old."},
    {"heap-full", "live data filled the heap",
     "Live data filled old and stayed behind in eden, so no young collection could run. An OutOfMemoryError is near."},
    {"other", "another cause", "The JVM started it for a purpose of its own, which the cause names."},
});
static_assert(kTriggerWords.size() == std::to_underlying(Trigger::other) + 1);

const TriggerWords& words_for(Trigger trigger) { return kTriggerWords.at(std::to_underlying(trigger)); }

std::string went(std::string_view space, const Change& change) {
  return fmt::format("{} went from {} to {}", space, readable(change.before), readable(change.after));
}

std::string figures_for(const Diagnosis& diagnosis) {
  const Entry& full = *diagnosis.full;
  const Trigger trigger = diagnosis.trigger;
  if (full.metaspace && (trigger == Trigger::metaspace_threshold || trigger == Trigger::metaspace_full)) {
    return went("Metaspace in use", *full.metaspace);
  }
  if (full.metaspace && trigger == Trigger::perm_gen_full) return went("PermGen", *full.metaspace);
  const bool by_old = full.old && !is_requested(full);
  const Change& change = by_old ? *full.old : full.heap;
  return fmt::format("{} of {}", went(by_old ? "Old" : "The heap", change), readable(change.capacity));
}

}  // namespace

std::string_view name_of(Trigger trigger) { return words_for(trigger).name; }
std::string_view title_of(Trigger trigger) { return words_for(trigger).title; }

std::string reason_for(const Diagnosis& diagnosis) {
  const Entry& full = *diagnosis.full;
  std::string reason{words_for(diagnosis.trigger).reason};
  if (diagnosis.trigger == Trigger::concurrent_mode_failure) {
    if (full.prelude == Prelude::promotion_failed) reason += " A promotion failed first.";
  } else if (full.concurrent_mode_failure) {
    reason += " A cycle was open, so this is also a concurrent mode failure.";
  }
  return fmt::format("{} {}.", reason, figures_for(diagnosis));
}

}  // namespace nmt::heap::log
