#include "render/fleet.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/growth/suspects.h"
#include "analysis/target.h"
#include "process/error.h"
#include "render/growth_text.h"
#include "render/page.h"
#include "render/text.h"

namespace nmt::render {
namespace {

constexpr PageSource kProcessListSource{
#include "web/processes.html.inc"
    ,
    "td:last-child, th:last-child { width: 55%; text-align: left; white-space: normal; }",
#include "web/processes.js.inc"
};

Json ended_rows_json() {
  Json rows = Json::array();
  for (const analysis::Target& target : analysis::list_targets()) {
    try {
      const analysis::Process process = analysis::read_process(target);
      if (process.state == analysis::State::running) continue;
      rows.push_back(
          {std::to_string(process.pid), name_of(process.state), duration_text(process.age_ms), process.command()});
    } catch (const Error&) {
      continue;  // /metrics counts these
    }
  }
  return rows;
}

}  // namespace

std::vector<std::string> ProcessLine::cells() const {
  const char* without_growth = bytes_per_second ? "steady" : "unknown";
  return {std::to_string(pid),           grows() ? rate_text(bytes_per_second.value_or(0)) : without_growth,
          bytes_text(total.bytes()),     bytes_text(total.peak_bytes),
          duration_text(process.age_ms), process.command()};
}

std::vector<ProcessLine> survey_processes(analysis::Watch& watch) {
  std::vector<ProcessLine> lines;
  watch.for_each_running([&](const analysis::Profile& profile) {
    const analysis::GrowthReport growth = analysis::find_growth(profile);
    lines.push_back({profile.target, profile.live_pid.value_or(profile.process.pid), profile.process, profile.total,
                     growth.cannot_tell.empty() ? std::optional{growth.bytes_per_second()} : std::nullopt});
  });
  std::ranges::sort(lines, std::greater{}, [](const ProcessLine& line) {
    return std::tuple{line.bytes_per_second.value_or(0), line.total.bytes(), line.pid};
  });
  return lines;
}

Json fleet_json(const std::vector<ProcessLine>& lines) {
  Json processes = Json::array();
  for (const ProcessLine& line : lines) {
    Json& process = processes.emplace_back(process_json(line.process));
    process["pid"] = line.pid;
    process["total"] = usage_json(line.total);
    process["bytes_per_second"] = line.bytes_per_second ? Json(*line.bytes_per_second) : Json();
  }
  return {{"processes", processes}};
}

std::string fleet_page(const std::vector<ProcessLine>& lines) {
  Json running = Json::array();
  for (const ProcessLine& line : lines) running.push_back(line.cells());
  return html_page(kProcessListSource, "Tracked processes",
                   {{"titles", ProcessLine::titles()}, {"running", running}, {"ended", ended_rows_json()}});
}

}  // namespace nmt::render
