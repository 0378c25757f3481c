#include "render/report_page.h"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <nlohmann/json.hpp>

#include "analysis/rss.h"
#include "render/flame_tree.h"
#include "render/growth_text.h"
#include "render/jvm_report.h"
#include "render/page.h"
#include "render/process_text.h"
#include "render/stack_text.h"
#include "render/text.h"

namespace nmt::render {
namespace {

using analysis::Diagnosis;
using analysis::Profile;

constexpr PageSource kReportSource{
#include "web/report.html.inc"
    ,
#include "web/report.css.inc"
    ,
#include "web/report_1_charts.js.inc"
#include "web/report_2_flame.js.inc"
#include "web/report_3_page.js.inc"
};

constexpr std::size_t kMostSuspectsOnPage = 12;
constexpr std::size_t kWhereWidth = 110;

Json plot_json(const analysis::TimeAxis& axis, const analysis::Curve& curve, std::size_t since) {
  Json plot = Json::array();
  for (const double height : plot_heights(axis, curve, since, 75)) plot.push_back(std::round(height * 1000) / 1000);
  return plot;
}

Json frame_rows_json(const analysis::Stack& stack) {
  Json rows = Json::array();
  for (const analysis::Frame* frame : stack) {
    const std::string place = frame->file.empty() ? frame->module : fmt::format("{}:{}", frame->file, frame->line);
    rows.push_back(Json::array({short_name(frame->name()), place}));
  }
  return rows;
}

Json suspect_rows_json(const Profile& profile, const analysis::GrowthReport& growth) {
  Json rows = Json::array();
  for (const analysis::Suspect& suspect : growth.suspects) {
    if (rows.size() == kMostSuspectsOnPage) break;
    const std::string callers = callers_text(suspect);
    rows.push_back({{"figure", rate_text(suspect.growth.bytes_per_second)},
                    {"where", where_text(profile, suspect.lead(), stack_from_origin(profile, suspect), kWhereWidth)},
                    {"detail", holding_text(profile, growth.axis, suspect) + (callers.empty() ? "" : "; ") + callers},
                    {"plot", plot_json(growth.axis, suspect.curve, suspect.growth.since)},
                    {"frames", frame_rows_json(profile.frames(suspect.lead()))}});
  }
  return rows;
}

Json cleared_rows_json(const Profile& profile, const analysis::GrowthReport& growth) {
  Json rows = Json::array();
  for (const analysis::Cleared& cleared : growth.cleared) {
    const analysis::Stack stack = profile.frames(*cleared.site);
    rows.push_back({{"figure", bytes_text(cleared.site->bytes)},
                    {"where", where_text(profile, *cleared.site, stack, kWhereWidth)},
                    {"detail", cleared_text(growth.axis, cleared)},
                    {"plot", plot_json(growth.axis, cleared.curve, 0)},
                    {"frames", frame_rows_json(stack)}});
  }
  return rows;
}

// The axis's points, and its end.
Json to_the_end_json(const analysis::TimeAxis& axis, const analysis::PerPoint& values, double at_end) {
  Json json = std::vector(values.begin(), values.begin() + axis.points);
  json.push_back(at_end);
  return json;
}

Json usage_cells_json(const analysis::Usage& usage) {
  const auto limit = static_cast<std::int64_t>(usage.ceiling.bytes);
  return Json::array({bytes_text(usage.bytes()), bytes_text(usage.peak_bytes), count_text(usage.malloc_count),
                      bytes_text(usage.committed_bytes), usage.ceiling.is_set() ? bytes_text(limit) : "none"});
}

Json category_rows_json(const Profile& profile, const analysis::TimeAxis& axis) {
  Json rows = Json::array();
  for (std::size_t index = 0; index < profile.categories.size(); ++index) {
    const auto& [name, usage, history] = profile.categories[index];
    if (usage.peak_bytes == 0 && usage.allocations == 0 && !usage.ceiling.is_set()) continue;
    const analysis::Curve curve = axis.curve_of(history, usage.bytes());
    const bool is_charted = index != record::index_of(record::Category::tracker);
    rows.push_back(
        {{"name", name},
         {"colour", index},
         {"history", is_charted ? to_the_end_json(axis, curve.bytes, curve.bytes[axis.last()]) : Json::array()},
         {"cells", usage_cells_json(usage)}});
  }
  return rows;
}

Json tiles_json(const Profile& profile, const Diagnosis& diagnosis, const Json& rss) {
  Json tiles = Json::array();
  const auto add = [&](std::string_view label, const std::string& figure) {
    tiles.push_back(Json::array({label, figure}));
  };
  add(profile.process.state == analysis::State::running ? "Held" : "Held at the end",
      bytes_text(profile.total.bytes()));
  add("Peak", bytes_text(profile.total.peak_bytes));
  if (!rss["parts"].empty()) add("Resident", bytes_text(rss["bytes"]));
  add("Allocations", count_text(static_cast<std::int64_t>(profile.total.allocations)));
  if (!diagnosis.growth.suspects.empty()) add("Growth", rate_text(diagnosis.growth.bytes_per_second()));
  if (!diagnosis.deadlines.empty()) add("Time left", time_left_text(diagnosis.deadlines.front()));
  return tiles;
}

std::string_view tone_of(Style style) { return style == Style::bad ? "bad" : style == Style::good ? "good" : "unsure"; }

std::string facts_text(const Profile& profile) {
  const std::time_t started = profile.process.started_unix_ms / 1000;
  std::tm calendar{};
  std::array<char, 64> date{};
  if (gmtime_r(&started, &calendar) != nullptr) std::strftime(date.data(), date.size(), "%F %T UTC", &calendar);
  return fmt::format("Started {}; {}{}.", date.data(), profile.is_snapshot ? "at this snapshot, " : "",
                     fate_text(profile.process));
}

Json rss_rows_json(const Profile& profile) {
  const analysis::RssAccount account = analysis::account_for_rss(profile);
  Json parts = Json::array();
  const auto add = [&](const analysis::RssPart& part) {
    parts.push_back({{"name", part.name}, {"bytes", part.bytes}, {"meaning", part.meaning}});
  };
  std::ranges::for_each(account.parts, add);
  if (account.bytes) add({"unexplained", account.unexplained_bytes});
  return {{"bytes", account.bytes.value_or(0)}, {"parts", std::move(parts)}, {"note", account.note}};
}

}  // namespace

std::string report_page(const Profile& profile, const analysis::Measure& shown) {
  const Diagnosis diagnosis = analysis::diagnose(profile);
  const analysis::GrowthReport& growth = diagnosis.growth;
  const analysis::Process& process = profile.process;
  const std::string title = fmt::format("Native memory of {} (pid {})", process.program(), process.pid);
  const Json rss = rss_rows_json(profile);
  const std::optional<analysis::JvmBudget> jvm = analysis::jvm_budget(profile);
  Json data{{"text",
             {{"title", title},
              {"command", process.command()},
              {"facts", facts_text(profile)},
              {"footer",
               "nmt " NMT_VERSION ". Sizes are bytes as the program asked for them. Every allocation is counted."}}},
            {"verdict",
             {{"tone", tone_of(verdict_style(diagnosis))},
              {"headline", headline(profile, diagnosis)},
              {"notes", diagnosis_notes(profile, diagnosis)}}},
            {"tiles", tiles_json(profile, diagnosis, rss)},
            {"times", to_the_end_json(growth.axis, growth.axis.at, growth.axis.end)},
            {"columns", {"category", "held", "peak", "blocks", "mapped", "ceiling"}},
            {"categories", category_rows_json(profile, growth.axis)},
            {"total", usage_cells_json(profile.total)},
            {"jvm", jvm ? jvm_json(*jvm) : Json()},
            {"suspects", suspect_rows_json(profile, growth)},
            {"cleared", cleared_rows_json(profile, growth)},
            {"rss", rss}};
  data["tree"] = flame_tree_json(profile, growth, shown);
  // Only now is it known which files names were wanted from.
  data["blind_spots"] = all_blind_spots(profile);
  return html_page(kReportSource, title, data);
}

}  // namespace nmt::render
