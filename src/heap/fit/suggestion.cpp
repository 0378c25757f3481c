#include "heap/fit/suggestion.h"

#include <algorithm>
#include <initializer_list>

#include "base/sizes.h"
#include "heap/fit/verdict.h"
#include "heap/flags/flag_words.h"

namespace nmt::heap::fit {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t kSmallestHeap = 16 * kMiB;
constexpr std::size_t kHeapStep = 8 * kMiB;

// The first spelling is the one to write. The others are dropped along with it.
void set_value(Words& words, std::initializer_list<std::string_view> spellings, const std::string& value) {
  std::erase_if(words, [&](const std::string& word) {
    return std::ranges::any_of(spellings, [&](std::string_view spelling) { return word.starts_with(spelling); });
  });
  words.push_back(std::string{*spellings.begin()} + value);
}

void set_size(Words& words, std::initializer_list<std::string_view> spellings, std::size_t bytes) {
  set_value(words, spellings, size_flag("", bytes));
}

// How far to go with the limits outside the heap.
enum class Thrift { add_missing_limits, lower_given_limits, smallest };

class FlagFitter {
 public:
  FlagFitter(const Words& words, const Deployment& deployment)
      : words_(words),
        deployment_(deployment),
        flags_(parse_jvm_flags(words)),
        now_(footprint_of(flags_, deployment)) {}

  std::size_t wanted_heap() const { return std::max(now_.part(Category::heap).worst, least_heap()); }

  // With the largest heap that fits, up to the wanted one.
  std::optional<Suggestion> best(Thrift thrift) const {
    const Words limited = with_limits(thrift);
    if (auto whole = if_fits(with_heap(limited, wanted_heap()))) return whole;
    std::optional<Suggestion> found;
    for (std::size_t low = least_heap() / kHeapStep, high = wanted_heap() / kHeapStep + 1; low < high;) {
      const std::size_t middle = (low + high) / 2;
      if (auto fitting = if_fits(with_heap(limited, middle * kHeapStep))) {
        found = std::move(fitting);
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return found;
  }

 private:
  std::size_t need(Category category) const {
    return deployment_.needs.contains(category) ? deployment_.needs.at(category) : 0;
  }

  std::size_t least_heap() const { return round_up(std::max(need(Category::heap), kSmallestHeap), kHeapStep); }

  std::optional<Suggestion> if_fits(Words words) const {
    Footprint footprint = footprint_of(parse_jvm_flags(words), deployment_);
    // A thirty-second stays free for native libraries, of which flags say nothing.
    const bool leaves_margin = footprint.worst() + deployment_.container / 32 <= deployment_.container;
    if (!leaves_margin || !judge(footprint, deployment_).fits) return std::nullopt;
    return Suggestion{std::move(words), std::move(footprint)};
  }

  Words with_limits(Thrift thrift) const {
    Words words = words_;
    // A limit is a share of the container within bounds, but leaves a quarter more than the program is known to need.
    const auto limit = [&](Category category, std::initializer_list<std::string_view> spellings, std::size_t divisor,
                           std::size_t least, std::size_t most) {
      const Part& part = now_.part(category);
      const std::size_t share =
          thrift == Thrift::smallest ? least : std::clamp(deployment_.container / divisor, least, most);
      const std::size_t size = round_up(std::max(share, need(category) / 4 * 5), kHeapStep);
      const bool too_low = part.limit && *part.limit < need(category);
      const bool may_lower = part.basis != Basis::flag || thrift != Thrift::add_missing_limits;
      const bool sets = !part.limit || too_low || (may_lower && size < *part.limit);
      if (sets) set_size(words, spellings, size);
      return sets;
    };
    limit(Category::metaspace, {"-XX:MaxMetaspaceSize="}, 8, 32 * kMiB, 512 * kMiB);
    const bool sets_direct = limit(Category::direct, {"-XX:MaxDirectMemorySize="}, 16, 8 * kMiB, kGiB);
    // Zero puts Netty under that limit. To leave the property out would not undo it when the flags are appended.
    if (sets_direct && flags_.netty_direct_memory != 0) set_value(words, {"-Dio.netty.maxDirectMemory="}, "0");
    limit(Category::code, {"-XX:ReservedCodeCacheSize=", "-Xmaxjitcodesize"}, 16, 16 * kMiB, 240 * kMiB);
    const std::size_t stack = thrift == Thrift::smallest ? 256 * kKiB : 512 * kKiB;
    if (thrift != Thrift::add_missing_limits && flags_.thread_stack() > stack) {
      set_size(words, {"-Xss", "-XX:ThreadStackSize="}, stack);
    }
    return words;
  }

  Words with_heap(Words words, std::size_t heap) const {
    const std::size_t before = now_.part(Category::heap).worst;
    if (heap == before) return words;
    set_size(words, {"-Xmx", "-XX:MaxHeapSize=", "-XX:MaxRAMPercentage=", "-XX:MaxRAMFraction="}, heap);
    if (flags_.initial_heap > heap) set_size(words, {"-Xms", "-XX:InitialHeapSize=", "-XX:MinHeapSize="}, heap);
    if (const auto young = flags_.max_young ? flags_.max_young : flags_.initial_young) {
      const double share = std::min(static_cast<double>(*young) / static_cast<double>(before), 0.5);
      const auto scaled = static_cast<std::size_t>(share * static_cast<double>(heap));
      set_size(words, {"-Xmn", "-XX:NewSize=", "-XX:MaxNewSize="}, round_up(scaled + 1, kMiB));
    }
    return words;
  }

  const Words& words_;
  const Deployment& deployment_;
  JvmFlags flags_;
  Footprint now_;
};

}  // namespace

std::optional<Suggestion> suggest_flags(const std::vector<std::string>& words, const Deployment& deployment) {
  const FlagFitter fitter{words, deployment};
  const auto heap_of = [](const Suggestion& suggestion) { return suggestion.footprint.part(Category::heap).worst; };
  std::optional<Suggestion> best;
  for (const Thrift thrift : {Thrift::add_missing_limits, Thrift::lower_given_limits, Thrift::smallest}) {
    // Tight limits bring failures of their own, so they are a price only for a heap that would be too small.
    const std::size_t enough = deployment.container / (thrift == Thrift::smallest ? 8 : 3);
    if (best && heap_of(*best) >= std::min(fitter.wanted_heap(), enough)) break;
    if (auto tighter = fitter.best(thrift)) best = std::move(tighter);
  }
  return best;
}

}  // namespace nmt::heap::fit
