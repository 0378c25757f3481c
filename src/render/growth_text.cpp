#include "render/growth_text.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "analysis/call_tree.h"
#include "render/death_text.h"
#include "render/stack_text.h"
#include "render/text.h"

namespace nmt::render {
namespace {

// Doubles that come from a damaged record can be anything.
std::int64_t rounded(double value) { return std::llround(std::clamp(value, -9e18, 9e18)); }

std::string seconds_text(double seconds) { return duration_text(rounded(seconds * 1000)); }

std::string deadline_text(const analysis::Deadline& deadline) {
  const std::string size = bytes_text(deadline.limit_bytes);
  const std::string limit = deadline.kind == analysis::Deadline::Kind::cgroup
                                ? fmt::format("its cgroup's limit of {}", size)
                                : fmt::format("the {} ceiling of {}", printable(deadline.category), size);
  if (deadline.seconds_left <= 0) return fmt::format("It has reached {}.", limit);
  return fmt::format("At this rate it reaches {} in {}.", limit, time_left_text(deadline));
}

std::string growth_sentence(const analysis::Profile& profile, const analysis::GrowthReport& growth) {
  const bool runs = profile.process.state == analysis::State::running;
  if (!growth.cannot_tell.empty())
    return fmt::format("Cannot tell what {} growing: {}.", runs ? "is" : "was", growth.cannot_tell);
  if (growth.suspects.empty()) return runs ? "Nothing is growing." : "Nothing was growing at the end.";
  const auto count = static_cast<std::int64_t>(growth.suspects.size());
  const double rate = growth.bytes_per_second();
  return fmt::format("{} {} growing: {}, or {} an hour.", counted(count, "suspect"),
                     runs ? (count == 1 ? "is" : "are") : (count == 1 ? "was" : "were"), rate_text(rate),
                     bytes_text(rounded(rate * 3600)));
}

// What the origin called, where that is not the allocator itself: strdup, fopen, a container's method.
std::string helper_text(const analysis::Profile& profile, const analysis::Suspect& suspect) {
  const analysis::Stack stack = profile.frames(suspect.lead());
  const auto origin = std::ranges::find(stack, suspect.origin);
  if (origin == stack.begin() || origin == stack.end() || origin[-1]->function.empty()) return "";
  return ", from " + shorten(brief_name(*origin[-1]), 40);
}

}  // namespace

std::string rate_text(double bytes_per_second) {
  constexpr std::array<std::pair<double, std::string_view>, 4> kUnits{
      {{1, "s"}, {60, "min"}, {3600, "h"}, {86400, "d"}}};
  const auto* unit = std::find_if(kUnits.begin(), kUnits.end() - 1,
                                  [&](const auto& candidate) { return bytes_per_second * candidate.first >= 10; });
  return fmt::format("{}/{}", signed_bytes_text(rounded(bytes_per_second * unit->first)), unit->second);
}

std::string holdings_text(const analysis::Profile& profile) {
  std::vector<const analysis::Category*> holding;
  for (const analysis::Category& category : profile.categories) {
    if (category.usage.bytes() > 0 && &category != &profile.category(record::Category::tracker))
      holding.push_back(&category);
  }
  std::ranges::stable_sort(holding, std::greater{}, [](const auto* category) { return category->usage.bytes(); });
  std::string text =
      fmt::format("{} {}", profile.process.state == analysis::State::running ? "It holds" : "At the end it held",
                  bytes_text(profile.total.bytes()));
  for (const analysis::Category* category : holding) {
    text += fmt::format("{} {} {}", category == holding.front() ? ":" : ",", printable(category->name),
                        bytes_text(category->usage.bytes()));
  }
  return fmt::format("{}. The peak was {}.", text, bytes_text(profile.total.peak_bytes));
}

Style verdict_style(const analysis::Diagnosis& diagnosis) {
  if (diagnosis.has_finding()) return Style::bad;
  return diagnosis.growth.cannot_tell.empty() && !diagnosis.death ? Style::good : Style::warning;
}

std::string time_left_text(const analysis::Deadline& deadline) {
  constexpr double kYear = 365 * 86400;
  if (deadline.seconds_left <= 0) return "none";
  return deadline.seconds_left > kYear ? "over a year" : seconds_text(std::ceil(deadline.seconds_left));
}

std::string headline(const analysis::Profile& profile, const analysis::Diagnosis& diagnosis) {
  return (diagnosis.death ? cause_text(*diagnosis.death) + ' ' : "") + growth_sentence(profile, diagnosis.growth);
}

std::vector<std::string> diagnosis_notes(const analysis::Profile& profile, const analysis::Diagnosis& diagnosis) {
  std::vector<std::string> notes;
  if (diagnosis.death && !diagnosis.death->evidence.empty()) notes.push_back(printable(diagnosis.death->evidence));
  if (const double stall = diagnosis.growth.stalled_seconds; stall > 0) {
    notes.push_back(fmt::format("It hardly grew in its last {}, as happens at a limit. The rates are from before that.",
                                duration_text(rounded(stall * 1000))));
  }
  if (!diagnosis.has_finding() && diagnosis.growth.cannot_tell.empty()) {
    notes.emplace_back(
        "That is by what it asked of malloc and mmap. RSS also grows as it touches that memory, or takes some past "
        "them.");
  }
  const auto damage =
      std::find_if(profile.faults.rbegin(), profile.faults.rend(), std::mem_fn(&analysis::Fault::is_damage));
  if (damage != profile.faults.rend()) {
    notes.push_back(fmt::format("Its last fault report was {}: {}.",
                                record::kFaultNames[static_cast<std::size_t>(damage->kind)],
                                printable(damage->summary)));
  }
  for (const analysis::Deadline& deadline : diagnosis.deadlines) notes.push_back(deadline_text(deadline));
  if (profile.total.refusals > 0) {
    notes.push_back(fmt::format("Ceilings have refused {}.",
                                counted(static_cast<std::int64_t>(profile.total.refusals), "allocation")));
  }
  return notes;
}

analysis::Stack stack_from_origin(const analysis::Profile& profile, const analysis::Suspect& suspect) {
  analysis::Stack stack = profile.frames(suspect.lead());
  const auto origin = std::ranges::find(stack, suspect.origin);
  if (origin != stack.end()) stack.erase(stack.begin(), origin);
  return stack;
}

std::string where_text(const analysis::Profile& profile, const analysis::Site& site, const analysis::Stack& stack,
                       std::size_t width) {
  if (!stack.empty()) return stack_line(stack, width);
  return shorten(printable(analysis::stackless_name(profile, site)) + " no stack was kept", width);
}

std::string holding_text(const analysis::Profile& profile, const analysis::TimeAxis& axis,
                         const analysis::Suspect& suspect) {
  const record::Source source = suspect.lead().source;
  const char* noun = source == record::Source::malloc    ? "block"
                     : source == record::Source::mapping ? "mapping"
                                                         : "stack";
  const std::string held = suspect.bytes == 0 && !axis.has_present
                               ? bytes_text(rounded(suspect.curve.bytes[axis.last()])) + ", freed at exit"
                               : bytes_text(suspect.bytes) + " in " + counted(suspect.count, noun);
  return fmt::format("{} ({}), at this rate for {}{}", held, printable(profile.category_of(suspect.lead()).name),
                     seconds_text(axis.end - axis.at[suspect.growth.since]), helper_text(profile, suspect));
}

std::string callers_text(const analysis::Suspect& suspect) {
  constexpr std::size_t kMostNamed = 3;
  if (suspect.members.size() == 1) return "";
  std::string text = counted(static_cast<std::int64_t>(suspect.members.size()), "stack");
  if (suspect.callers.size() < 2) return text;
  for (std::size_t index = 0; index < std::min(suspect.callers.size(), kMostNamed); ++index) {
    const auto& [frame, share] = suspect.callers[index];
    text += fmt::format(", {}{} {:.0f}%", index == 0 ? "through " : "", brief_name(*frame), 100 * share);
  }
  if (suspect.callers.size() > kMostNamed) text += fmt::format(" and {} more", suspect.callers.size() - kMostNamed);
  return text;
}

std::string cleared_text(const analysis::TimeAxis& axis, const analysis::Cleared& cleared) {
  switch (cleared.trend.shape) {
    case analysis::Shape::growing: return "little net growth";
    case analysis::Shape::rises_and_falls: return "rises and falls";
    case analysis::Shape::shrinking: return "has shrunk";
    case analysis::Shape::levelled_off:
    case analysis::Shape::no_trend:
    case analysis::Shape::sparse: break;
  }
  const double level_for = axis.end - axis.at[cleared.trend.level_since];
  if (level_for >= axis.end / 10) return "level for " + seconds_text(std::floor(level_for));
  return cleared.trend.shape == analysis::Shape::levelled_off ? "has levelled off" : "no steady trend";
}

std::vector<double> plot_heights(const analysis::TimeAxis& axis, const analysis::Curve& curve, std::size_t since,
                                 std::size_t count) {
  const double from = std::max(axis.at[since] - (axis.end - axis.at[since]) / 2, 0.0);
  std::vector<double> heights(count);
  for (std::size_t step = 0; step < count; ++step) {
    const double time = from + (axis.end - from) * static_cast<double>(step) / static_cast<double>(count - 1);
    const std::size_t point = axis.point_at(time);
    heights[step] = curve.bytes[point];
    if (point == axis.last()) continue;
    const double onward = (time - axis.at[point]) / (axis.at[point + 1] - axis.at[point]);
    heights[step] += onward * (curve.bytes[point + 1] - curve.bytes[point]);
  }
  const auto [lowest, highest] = std::ranges::minmax(heights);
  for (double& height : heights) height = highest > lowest ? (height - lowest) / (highest - lowest) : 0;
  return heights;
}

std::string sparkline(const analysis::TimeAxis& axis, const analysis::Curve& curve, std::size_t since,
                      std::size_t width) {
  constexpr std::array kBlocks{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string line;
  for (const double height : plot_heights(axis, curve, since, width)) line += kBlocks.at(std::lround(height * 7));
  return line;
}

}  // namespace nmt::render
