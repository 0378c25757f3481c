#include "render/why_view.h"

#include <nlohmann/json.hpp>

#include "render/death_text.h"
#include "render/growth_text.h"
#include "render/json.h"
#include "render/jvm_report.h"
#include "render/process_text.h"
#include "render/report.h"
#include "render/stack_text.h"
#include "render/table.h"
#include "render/text.h"

namespace nmt::render {
namespace {

using analysis::Diagnosis;
using analysis::Profile;
using analysis::Suspect;

constexpr std::size_t kPlotWidth = 12;
constexpr std::size_t kWidestStackLine = 160;

void print_suspect(const Terminal& terminal, const Profile& profile, const analysis::TimeAxis& axis,
                   const Suspect& suspect, bool whole_stack) {
  constexpr std::size_t kIndent = 14;
  const std::string margin(kIndent, ' ');
  const std::size_t room = std::min(terminal.room(kIndent), kWidestStackLine);
  terminal.line(
      "{}  {}", terminal.paint(Style::bad, fmt::format("{:>12}", rate_text(suspect.growth.bytes_per_second))),
      terminal.paint(Style::bold, where_text(profile, suspect.lead(), stack_from_origin(profile, suspect), room)));
  terminal.line("{}  {}",
                terminal.paint(Style::accent, sparkline(axis, suspect.curve, suspect.growth.since, kPlotWidth)),
                shorten(holding_text(profile, axis, suspect), room));
  if (const std::string callers = callers_text(suspect); !callers.empty()) {
    terminal.line("{}{}", margin, shorten(callers, room));
  }
  if (whole_stack) print_stack(terminal, profile.frames(suspect.lead()), kIndent + 2);
}

void print_suspects(const Terminal& terminal, const Profile& profile, const analysis::GrowthReport& growth,
                    const WhyLayout& layout) {
  const std::size_t shown = std::min(growth.suspects.size(), layout.most_suspects);
  double rest = growth.bytes_per_second();
  for (const Suspect& suspect : std::span{growth.suspects}.first(shown)) {
    terminal.blank_line();
    print_suspect(terminal, profile, growth.axis, suspect, layout.whole_stacks);
    rest -= suspect.growth.bytes_per_second;
  }
  if (shown == growth.suspects.size()) return;
  terminal.line("\n{:>12}  in {} more; see --top", rate_text(rest), growth.suspects.size() - shown);
}

void print_cleared(const Terminal& terminal, const Profile& profile, const analysis::GrowthReport& growth) {
  if (growth.cleared.empty()) return;
  using Align = Table::Align;
  Table table{{{}, {}, {"", Align::left}, {"", Align::left}}};
  for (const analysis::Cleared& cleared : growth.cleared) {
    const analysis::Site& site = *cleared.site;
    table.add({sparkline(growth.axis, cleared.curve, 0, kPlotWidth), bytes_text(site.bytes),
               cleared_text(growth.axis, cleared),
               where_text(profile, site, profile.frames(site), std::min<std::size_t>(terminal.room(44), 80))});
  }
  terminal.line("\n{}", terminal.paint(Style::bold, "Large, but not suspects"));
  table.print(terminal);
}

Json suspect_figures_json(const Profile& profile, const analysis::TimeAxis& axis, const Suspect& suspect) {
  Json json = site_figures_json(profile, suspect.lead());
  json["bytes"] = suspect.bytes;
  json["count"] = suspect.count;
  json["bytes_per_second"] = suspect.growth.bytes_per_second;
  json["since_seconds"] = axis.at[suspect.growth.since];
  json["origin"] = suspect.origin != nullptr ? stack_json({suspect.origin}).front() : Json();
  json["stacks"] = suspect.members.size();
  Json& callers = json["callers"] = Json::array();
  for (const auto& [frame, share] : suspect.callers) callers.push_back({{"function", frame->name()}, {"share", share}});
  Json& history = json["history"] = Json::array();
  for (std::size_t point = 0; point < axis.points; ++point) history.push_back(std::llround(suspect.curve.bytes[point]));
  return json;
}

Json deadline_json(const analysis::Deadline& deadline) {
  const bool is_cgroup = deadline.kind == analysis::Deadline::Kind::cgroup;
  return {{"kind", is_cgroup ? "cgroup" : "ceiling"},
          {"category", is_cgroup ? Json() : Json(deadline.category)},
          {"limit_bytes", deadline.limit_bytes},
          {"used_bytes", deadline.used_bytes},
          {"seconds_left", deadline.seconds_left}};
}

}  // namespace

void print_why(const Terminal& terminal, const Profile& profile, const Diagnosis& diagnosis, const WhyLayout& layout) {
  print_process_line(terminal, profile);
  terminal.paragraph(holdings_text(profile));
  terminal.blank_line();
  for (const std::string& line : wrap(headline(profile, diagnosis), terminal.width())) {
    terminal.line("{}", terminal.paint(verdict_style(diagnosis), line));
  }
  for (const std::string& note : diagnosis_notes(profile, diagnosis)) terminal.paragraph(note);
  print_suspects(terminal, profile, diagnosis.growth, layout);
  print_cleared(terminal, profile, diagnosis.growth);
  if (diagnosis.death && !diagnosis.growth.cannot_tell.empty()) print_top_stacks(terminal, profile, 3);
  if (const auto budget = analysis::jvm_budget(profile)) print_jvm_warnings(terminal, *budget);
  print_blind_spots(terminal, all_blind_spots(profile));
  if (profile.live_pid && !diagnosis.growth.suspects.empty() && !analysis::is_jvm(profile)) {
    terminal.blank_line();
    print_next_step(terminal, "nmt leaks " + target_word(profile), "whether anything still points to it");
  }
}

void print_why_json(const Profile& profile, const Diagnosis& diagnosis) {
  const analysis::GrowthReport& growth = diagnosis.growth;
  const bool can_tell = growth.cannot_tell.empty();
  Json deadlines = Json::array();
  for (const analysis::Deadline& deadline : diagnosis.deadlines) deadlines.push_back(deadline_json(deadline));
  Json members{{"process", process_json(profile.process)},
               {"total", usage_json(profile.total)},
               {"death", death_json(diagnosis.death)},
               {"bytes_per_second", can_tell ? Json(growth.bytes_per_second()) : Json()},
               {"seconds_left", deadlines.empty() ? Json() : deadlines.front()["seconds_left"]},
               {"limits", deadlines},
               {"blind_spots", all_blind_spots(profile)},
               {"history_seconds", std::vector(growth.axis.at.begin(), growth.axis.at.begin() + growth.axis.points)}};
  if (!can_tell && !diagnosis.has_finding()) members["error"] = growth.cannot_tell;
  SiteListPrinter printer{members, "suspects"};
  for (const Suspect& suspect : growth.suspects) {
    printer.add(suspect_figures_json(profile, growth.axis, suspect), profile.frames(suspect.lead()));
  }
  printer.finish();
}

}  // namespace nmt::render
