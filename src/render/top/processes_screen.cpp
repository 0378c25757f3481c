#include "render/top/processes_screen.h"

#include <nlohmann/json.hpp>

#include "process/error.h"
#include "render/table.h"
#include "render/text.h"
#include "render/top/sites_screen.h"

namespace nmt::render::top {

Page ProcessesScreen::page(std::size_t width) const {
  Page page{.keys = "Enter sites"};
  if (lines_.empty()) {
    page.heading = {{"No tracked process is running. Start one with `nmt run -- COMMAND`."}};
    return page;
  }
  std::vector<Table::Column> columns;
  for (const std::string& title : ProcessLine::titles()) columns.push_back({title});
  columns.back().align = Table::Align::left;
  Table table{columns};
  for (const ProcessLine& line : lines_) table.add(line.cells());
  const std::vector<std::string> text = table.lines({nullptr, width, false});
  page.heading = {{fmt::format("Tracked processes: {}", lines_.size()), Style::bold}, {}, {text.front(), Style::dim}};
  for (std::size_t row = 0; row < lines_.size(); ++row) {
    page.rows.push_back({text[row + 1], lines_[row].grows() ? Style::bad : Style::plain});
  }
  return page;
}

std::unique_ptr<Screen> ProcessesScreen::open(std::size_t row) {
  try {
    return std::make_unique<SitesScreen>(watch_, lines_[row].target);
  } catch (const Error&) {
    refresh();  // it has just ended
    return nullptr;
  }
}

void ProcessesScreen::print_as_json() const { print_json(fleet_json(lines_)); }

}  // namespace nmt::render::top
