#include "heap/fit/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "heap/result.h"

namespace nmt::heap::fit {
namespace {

constexpr std::string_view kOomKill = "oom-kill";
constexpr std::string_view kKilled = "The kernel kills the JVM (exit status 137, no OutOfMemoryError)";

struct Growing {
  Category category;
  std::string_view subject;
  std::optional<Outcome> at_limit;
};

// In the order in which they tend to fill: a heap reaches its maximum in time, even with little live data.
constexpr auto kGrowing = std::to_array<Growing>({
    {Category::heap, "the heap", Outcome::heap_space},
    {Category::direct, "direct memory", Outcome::direct_memory},
    {Category::metaspace, "metaspace", Outcome::metaspace},
    {Category::code, "the code cache"},
    {Category::thread, "stack memory"},
});

std::optional<Verdict> need_over_limit(const Footprint& footprint, const Deployment& deployment) {
  for (const Growing& growing : kGrowing) {
    const auto need = deployment.needs.find(growing.category);
    const std::size_t limit = footprint.part(growing.category).limit.value_or(SIZE_MAX);
    if (need == deployment.needs.end() || need->second <= limit) continue;
    const std::string_view result =
        growing.at_limit ? java_error(*growing.at_limit) : "The JVM stops compiling, and the program slows down";
    return Verdict{false, growing.category, growing.at_limit ? heap::name_of(*growing.at_limit) : "code-cache-full",
                   fmt::format("{}: {} needs {}, and its limit is {}.{}", result, growing.subject,
                               readable(need->second), readable(limit),
                               growing.category == Category::direct ? " Only Unsafe memory passes that limit." : "")};
  }
  return std::nullopt;
}

std::optional<Verdict> over_container(const Footprint& footprint, std::size_t container) {
  std::size_t held = 0;
  for (const Part& part : footprint.parts) held += part.usual;
  if (footprint.touched_heap != 0 && held + footprint.touched_heap > container) {
    return Verdict{false, Category::heap, kOomKill,
                   fmt::format("{} as it starts or warms up: -XX:+AlwaysPreTouch makes {} of heap resident at once.",
                               kKilled, readable(footprint.touched_heap))};
  }
  if (held > container) {
    const Part& largest = *std::ranges::max_element(footprint.parts, {}, &Part::usual);
    return Verdict{false, largest.category, kOomKill,
                   fmt::format("{} as it warms up: it needs about {} besides the heap.", kKilled, readable(held))};
  }
  for (const Growing& growing : kGrowing) {
    const Part& part = footprint.part(growing.category);
    held -= part.usual;
    if (held + part.worst > container) {
      const std::string_view when = growing.category == Category::heap ? "when" : "once the heap has filled and";
      return Verdict{false, growing.category, kOomKill,
                     fmt::format("{} {} {} reaches about {} of its {}.", kKilled, when, growing.subject,
                                 readable(container - held), readable(part.worst))};
    }
    held += part.worst;
  }
  return std::nullopt;
}

Verdict past_the_figures(const Footprint& footprint, std::size_t container) {
  const std::size_t spare = container - footprint.worst();
  const std::string others =
      fmt::format("{} more threads, or {} of Unsafe or native memory", spare / footprint.thread_stack, readable(spare));
  const Part& metaspace = footprint.part(Category::metaspace);
  if (!metaspace.limit) {
    return {true, Category::metaspace, kOomKill,
            fmt::format("Metaspace has no limit: past {} the kernel can kill the JVM, with no OutOfMemoryError. Set "
                        "-XX:MaxMetaspaceSize. The same goes for {}.",
                        readable(metaspace.worst + spare), others)};
  }
  return {true, Category::heap, heap::name_of(Outcome::heap_space),
          fmt::format("The heap, metaspace and direct buffers each end in an OutOfMemoryError before the container is "
                      "full. No flag limits the rest: there is room for {}.",
                      others)};
}

}  // namespace

Verdict judge(const Footprint& footprint, const Deployment& deployment) {
  if (auto verdict = need_over_limit(footprint, deployment)) return *verdict;
  if (auto verdict = over_container(footprint, deployment.container)) return *verdict;
  return past_the_figures(footprint, deployment.container);
}

}  // namespace nmt::heap::fit
