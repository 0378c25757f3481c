#include "analysis/growth/suspects.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <span>

#include "analysis/growth/climb.h"
#include "analysis/growth/origins.h"

namespace nmt::analysis {
namespace {

using Sites = std::vector<const Site*>;

constexpr const char* kNotTracked = "its allocations are not tracked";

// A few warm-ups that overlap add up to a rising line. It takes a dozen or so like shares to make a crowd.
bool rests_on_a_few_of(const Suspect& suspect, Sites sites) {
  std::ranges::sort(sites);
  double concentration = 0;
  for (const auto& [site, share] : suspect.members) {
    if (std::ranges::binary_search(sites, site)) concentration += share * share;
  }
  return concentration > 0.07;
}

class Detective {
 public:
  Detective(const Profile& profile, const TimeAxis& axis, double shortest)
      : axis_(axis), shortest_(shortest), origins_(profile.stacks) {}

  std::vector<Suspect> investigate(const Sites& sites) {
    std::vector<Suspect> suspects;
    for (const Sites& group : origins_.group(sites)) {
      std::optional<Suspect> suspect = examine(group);
      if (!suspect) continue;
      if (!serves_several_purposes(*suspect)) {
        suspects.push_back(std::move(*suspect));
        continue;
      }
      const std::size_t before = suspects.size();
      for (const auto& [caller, part] : by_caller(group)) {
        if (std::optional<Suspect> own = examine(part)) suspects.push_back(std::move(*own));
      }
      if (suspects.size() == before) suspects.push_back(std::move(*suspect));
    }
    return suspects;
  }

  Curve curve_of(const Site& site) const { return axis_.curve_of(site.history, site.bytes); }

 private:
  // Each of many stacks may leak too seldom to show a trend, so they are judged together. But a cache or a sawtooth
  // with the same origin must neither hide the leak nor be counted in it. So ever wider circles of sites are tried,
  // and a wider one wins if it shows more growth.
  std::optional<Suspect> examine(const Sites& group) {
    if (group.size() == 1) return judge_together(group);
    std::map<Shape, Sites> by_shape;
    for (const Site* site : group) {
      by_shape[site->history.is_steady() ? Shape::sparse : judge(axis_, curve_of(*site), shortest_).shape].push_back(
          site);
    }
    Sites circle;
    Sites acquitted;  // by their own history
    std::optional<Suspect> best;
    for (const Shape shape : {Shape::growing, Shape::sparse, Shape::no_trend, Shape::rises_and_falls}) {
      const Sites& added = by_shape[shape];
      if (added.empty()) continue;
      circle.insert(circle.end(), added.begin(), added.end());
      if (shape > Shape::sparse) acquitted.insert(acquitted.end(), added.begin(), added.end());
      std::optional<Suspect> wider = judge_together(circle);
      if (!wider || rests_on_a_few_of(*wider, acquitted)) continue;
      const double margin = shape == Shape::sparse ? 0.9 : shape == Shape::no_trend ? 1 : 1.25;
      if (!best || wider->growth.bytes_per_second > margin * best->growth.bytes_per_second) best = std::move(wider);
    }
    if (best && only_changes_hands(*best, group)) return std::nullopt;
    return best;
  }

  Curve sum_of(const Sites& sites) const {
    Curve sum;
    for (const Site* site : sites) sum.add(curve_of(*site));
    return sum;
  }

  std::optional<Suspect> judge_together(const Sites& sites) {
    Suspect suspect{.curve = sum_of(sites)};
    const Trend trend = judge(axis_, suspect.curve, shortest_);
    if (trend.shape != Shape::growing) return std::nullopt;
    suspect.growth = trend.growth;
    double gain_of_all = 0;
    for (const Site* site : sites) {
      const PerPoint kept = kept_bytes(axis_, curve_of(*site));
      const double gain = kept[axis_.last()] - kept[trend.growth.since];
      if (gain <= 0) continue;
      suspect.members.push_back({site, gain});
      gain_of_all += gain;
      suspect.bytes += site->bytes;
      suspect.count += site->count;
    }
    if (suspect.members.empty()) return std::nullopt;
    for (Suspect::Member& member : suspect.members) member.share /= gain_of_all;
    std::ranges::stable_sort(suspect.members, std::greater{}, &Suspect::Member::share);
    suspect.origin = origins_.of(suspect.lead()).frame;
    suspect.callers = callers_of(suspect.members);
    return suspect;
  }

  // As when one stack loaded a cache and another replaces its entries, or a JIT compiler gives old work a new stack.
  // Then the sites that have only drained since are part of the story, unless they dwarf it.
  bool only_changes_hands(const Suspect& suspect, const Sites& group) const {
    const std::size_t from = suspect.growth.since + 1;
    const double gained = suspect.curve.bytes[axis_.last()] - suspect.curve.bytes[from - 1];
    Curve together = suspect.curve;
    double lost = 0;
    for (const Site* site : group) {
      if (site->history.is_steady()) continue;
      const Curve curve = curve_of(*site);
      const double loss = curve.bytes[from] - curve.bytes[axis_.last()];
      const bool drains =
          std::ranges::is_sorted(std::span{curve.bytes}.subspan(from, axis_.points - from), std::greater{});
      if (loss <= 0 || !drains) continue;
      together.add(curve);
      lost += loss;
    }
    return lost > gained / 4 && lost < 4 * gained && judge(axis_, together, shortest_).shape != Shape::growing;
  }

  std::vector<Suspect::Caller> callers_of(const std::vector<Suspect::Member>& members) {
    std::map<std::string, Suspect::Caller> by_name;
    for (const auto& [site, share] : members) {
      const Frame* frame = origins_.caller_of(origins_.of(*site));
      if (frame == nullptr) continue;
      by_name.try_emplace(frame->name(), Suspect::Caller{frame, 0}).first->second.share += share;
    }
    std::vector<Suspect::Caller> callers;
    callers.reserve(by_name.size());
    for (const auto& [name, caller] : by_name) callers.push_back(caller);
    std::ranges::stable_sort(callers, std::greater{}, &Suspect::Caller::share);
    return callers;
  }

  std::map<std::string, Sites> by_caller(const Sites& sites) {
    std::map<std::string, Sites> parts;
    for (const Site* site : sites) {
      const Frame* caller = origins_.caller_of(origins_.of(*site));
      parts[caller != nullptr ? caller->name() : ""].push_back(site);
    }
    return parts;
  }

  // Two leaks through one home-made allocator have the same stacks as one leak with two callers. What tells them
  // apart is the allocator's name, or that each of a few callers asks for a size of its own.
  bool serves_several_purposes(const Suspect& suspect) {
    constexpr std::size_t kFewCallers = 4;
    if (suspect.callers.size() < 2 || suspect.callers.size() > kFewCallers) return false;
    Sites sites;
    for (const Suspect::Member& member : suspect.members) sites.push_back(member.site);
    std::vector<double> sizes;
    for (const auto& [caller, part] : by_caller(sites)) {
      double bytes = 0;
      double blocks = 0;
      for (const Site* site : part) {
        bytes += static_cast<double>(site->allocated_bytes);
        blocks += static_cast<double>(site->allocations);
      }
      sizes.push_back(bytes / std::max(blocks, 1.0));
    }
    const auto [smallest, largest] = std::ranges::minmax(sizes);
    return largest > (sounds_like_an_allocator(*suspect.origin) ? 1.02 : 1.5) * smallest;
  }

  const TimeAxis& axis_;
  double shortest_;
  Origins origins_;
};

// A site that holds nothing now counts too: it may have handed over to another, or been freed as the process exited.
Sites holders_in(const Profile& profile) {
  Sites holders;
  for (const Site& site : profile.sites) {
    if (site.bytes > 0 || site.history.sampled_bytes > 0 || !site.history.is_steady()) holders.push_back(&site);
  }
  return holders;
}

// A JVM goes on compiling, and keeping books on what it compiled, for hours. That warm-up is small, and it ends.
bool is_upkeep_of_a_jvm(const Profile& profile, const TimeAxis& axis, const Suspect& suspect) {
  using enum record::Category;
  constexpr double kMostUpkeep = 8 << 20;
  const record::Category category = suspect.lead().category;
  const bool is_the_vms_own = (category == internal || category == code || category == gc || category == metaspace) &&
                              (suspect.origin == nullptr || suspect.origin->module == "libjvm.so");
  const double gain = suspect.curve.bytes[axis.last()] - suspect.curve.bytes[suspect.growth.since];
  return is_the_vms_own && gain < kMostUpkeep && profile.fact("jvm.version");
}

// A stack is touched ever deeper, but only up to its size. A leak of threads starts several from one place, or many.
bool is_deepening_of_stacks(const Suspect& suspect) {
  return suspect.lead().source == record::Source::thread_stack && suspect.count > 0 && suspect.count < 12 &&
         std::ranges::none_of(suspect.members, [](const Suspect::Member& member) { return member.site->count >= 3; });
}

Sites largest_of_the_rest(Sites holders, const std::vector<Suspect>& suspects, std::int64_t least_bytes) {
  constexpr std::size_t kMostCleared = 3;
  Sites accused;
  for (const Suspect& suspect : suspects) {
    for (const Suspect::Member& member : suspect.members) accused.push_back(member.site);
  }
  std::ranges::sort(accused);
  std::erase_if(holders, [&](const Site* site) {
    return site->bytes <= least_bytes || std::ranges::binary_search(accused, site);
  });
  Sites largest(std::min(holders.size(), kMostCleared));
  std::ranges::partial_sort_copy(holders, largest, std::greater{}, &Site::bytes, &Site::bytes);
  return largest;
}

std::string obstacle(const Profile& profile, bool ran_out_of_memory) {
  if (profile.process.replaced || (profile.total.allocations == 0 && profile.misses_malloc())) return kNotTracked;
  // In a process any younger, a warm-up looks just like a leak.
  const int seconds_needed = ran_out_of_memory ? 1 : 8;
  if (profile.process.age_ms >= seconds_needed * 1000) return "";
  return fmt::format("too little history ({:.1f} s of the {} s needed)",
                     std::floor(static_cast<double>(profile.process.age_ms) / 100) / 10, seconds_needed);
}

GrowthReport growth_on(const Profile& profile, const TimeAxis& axis, double shortest) {
  GrowthReport report{.axis = axis};
  Detective detective{profile, report.axis, shortest};
  const Sites holders = holders_in(profile);
  report.suspects = detective.investigate(holders);
  std::erase_if(report.suspects, [&](const Suspect& suspect) {
    return is_upkeep_of_a_jvm(profile, report.axis, suspect) || is_deepening_of_stacks(suspect);
  });
  if (report.suspects.empty() && profile.misses_malloc()) return {.axis = axis, .cannot_tell = kNotTracked};
  std::ranges::stable_sort(report.suspects, std::greater{},
                           [](const Suspect& suspect) { return suspect.growth.bytes_per_second; });
  for (const Site* site : largest_of_the_rest(holders, report.suspects, profile.total.bytes() / 100)) {
    const Curve curve = detective.curve_of(*site);
    report.cleared.push_back({site, judge(report.axis, curve, shortest), curve});
  }
  return report;
}

std::size_t first_point_when_full(const Profile& profile, const TimeAxis& axis) {
  Curve total;
  for (const Site* site : holders_in(profile)) total.add(axis.curve_of(site->history, site->bytes));
  const double full = 0.97 * total.bytes[axis.last()];
  return std::ranges::find_if(total.bytes, [&](double bytes) { return bytes >= full; }) - total.bytes.begin();
}

std::int64_t bytes_of(const std::vector<Suspect>& suspects) {
  return std::ranges::fold_left(suspects | std::views::transform(&Suspect::bytes), std::int64_t{0}, std::plus{});
}

}  // namespace

double GrowthReport::bytes_per_second(std::optional<record::Category> category) const {
  double sum = 0;
  for (const Suspect& suspect : suspects) {
    if (!category || suspect.lead().category == category) sum += suspect.growth.bytes_per_second;
  }
  return sum;
}

GrowthReport find_growth(const Profile& profile, bool ran_out_of_memory) {
  constexpr double kLongEnoughAtAnyAge = 30;
  constexpr double kLongEnoughBeforeAKill = 0.5;
  const TimeAxis axis{profile};
  if (std::string why_not = obstacle(profile, ran_out_of_memory); !why_not.empty())
    return {.axis = axis, .cannot_tell = std::move(why_not)};
  if (!ran_out_of_memory) return growth_on(profile, axis, std::min(axis.end / 5, kLongEnoughAtAnyAge));

  // At its limit a process can crawl for minutes, while the kernel drops its code and reads it back in.
  constexpr double kLongestStall = 300;
  GrowthReport at_the_end = growth_on(profile, axis, kLongEnoughBeforeAKill);
  const TimeAxis until_full = axis.until(first_point_when_full(profile, axis));
  const double stall = axis.end - until_full.end;
  if (stall == 0 || stall > kLongestStall || until_full.points < kManyRises) return at_the_end;
  GrowthReport earlier = growth_on(profile, until_full, kLongEnoughBeforeAKill);
  earlier.stalled_seconds = stall;
  return bytes_of(earlier.suspects) > 2 * bytes_of(at_the_end.suspects) ? earlier : at_the_end;
}

}  // namespace nmt::analysis
