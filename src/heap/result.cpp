#include "heap/result.h"

#include <algorithm>
#include <array>
#include <utility>

namespace nmt::heap {
namespace {

struct OutcomeNames {
  std::string_view name;
  std::string_view error;
};

constexpr auto kOutcomes = std::to_array<OutcomeNames>({
    {"completed", ""},
    {"oom-heap", "java.lang.OutOfMemoryError: Java heap space"},
    {"oom-gc-overhead", "java.lang.OutOfMemoryError: GC overhead limit exceeded"},
    {"oom-metaspace", "java.lang.OutOfMemoryError: Metaspace"},
    {"oom-metaspace", "java.lang.OutOfMemoryError: Compressed class space"},
    {"oom-permgen", "java.lang.OutOfMemoryError: PermGen space"},
    {"oom-direct", "java.lang.OutOfMemoryError: Direct buffer memory"},
    {"oom-native", "java.lang.OutOfMemoryError"},
    {"oom-thread", "java.lang.OutOfMemoryError: unable to create new native thread"},
    {"stack-overflow", "java.lang.StackOverflowError"},
});
constexpr auto kKinds = std::to_array<std::string_view>({"young", "full", "cms-cycle"});
constexpr auto kCauses =
    std::to_array<std::string_view>({"Allocation Failure", "Ergonomics", "System.gc()", "Metadata GC Threshold",
                                     "Last ditch collection", "Permanent Generation Full", "CMS Initial Mark"});

}  // namespace

std::string_view name_of(Outcome outcome) { return kOutcomes.at(std::to_underlying(outcome)).name; }
std::string_view java_error(Outcome outcome) { return kOutcomes.at(std::to_underlying(outcome)).error; }
std::string_view name_of(CollectionKind kind) { return kKinds.at(std::to_underlying(kind)); }
std::string_view name_of(Cause cause) { return kCauses.at(std::to_underlying(cause)); }

std::size_t RunResult::count(CollectionKind kind) const {
  return std::ranges::count(collections, kind, &Collection::kind);
}

std::vector<std::string_view> event_names(bool concurrent_mode_failure, bool promotion_failed) {
  std::vector<std::string_view> names;
  if (concurrent_mode_failure) names.emplace_back("concurrent-mode-failure");
  if (promotion_failed) names.emplace_back("promotion-failed");
  return names;
}

std::vector<std::string_view> RunResult::events() const {
  return event_names(std::ranges::any_of(collections, &Collection::concurrent_mode_failure),
                     std::ranges::any_of(collections, &Collection::promotion_failed));
}

}  // namespace nmt::heap
