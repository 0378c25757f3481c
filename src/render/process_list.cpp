#include "render/process_list.h"

#include <fmt/chrono.h>

#include <nlohmann/json.hpp>

#include "render/json.h"
#include "render/process_text.h"
#include "render/table.h"
#include "render/text.h"

namespace nmt::render {

void print_process_list(const Terminal& terminal, const analysis::Listing& listing) {
  using Align = Table::Align;
  Table table{{{"pid"}, {"state", Align::left}, {"held"}, {"peak"}, {"started"}, {"command", Align::left}}};
  for (const analysis::Overview& entry : listing.processes) {
    const analysis::Process& process = entry.process;
    table.add({std::to_string(entry.pid()), std::string{name_of(process.state)}, bytes_text(entry.total.bytes()),
               bytes_text(entry.total.peak_bytes),
               fmt::format("{:%b %d %H:%M}", fmt::localtime(process.started_unix_ms / 1000)),
               command_text(process, terminal.no_wider_than(2 * kSummaryWidth).room(50))},
              process.state == analysis::State::killed ? Style::warning : Style::plain);
  }
  table.print(terminal);
  if (listing.processes.empty()) terminal.paragraph("No process is tracked. Start one with `nmt run -- COMMAND`.");
  print_blind_spots(terminal, listing.unreadable);
}

void print_process_list_json(const analysis::Listing& listing) {
  Json processes = Json::array();
  for (const analysis::Overview& entry : listing.processes) {
    Json& json = processes.emplace_back(process_json(entry.process));
    json["pid"] = entry.pid();
    json["record"] = entry.target.path;
    json["bytes"] = entry.total.bytes();
    json["peak_bytes"] = entry.total.peak_bytes;
  }
  print_json({{"processes", std::move(processes)}, {"blind_spots", listing.unreadable}});
}

}  // namespace nmt::render
