#include "render/table.h"

#include <algorithm>
#include <numeric>

#include "render/text.h"

namespace nmt::render {
namespace {

constexpr std::size_t kColumnGap = 2;
constexpr std::size_t kNarrowestText = 14;

std::size_t row_width(const std::vector<std::size_t>& widths) {
  const std::size_t shown = widths.size() - std::ranges::count(widths, 0U);
  return std::accumulate(widths.begin(), widths.end(), shown == 0 ? 0 : (shown - 1) * kColumnGap);
}

}  // namespace

void Table::add(std::vector<std::string> cells, Style style) {
  cells.resize(columns_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back({std::move(cells), style});
}

std::vector<std::size_t> Table::fitted_widths(std::size_t room) const {
  std::vector<std::size_t> widths(columns_.size());
  for (std::size_t i = 0; i < widths.size(); ++i) {
    for (const Row& row : rows_) widths[i] = std::max(widths[i], display_width(row.cells[i]));
    if (widths[i] != 0) widths[i] = std::max(widths[i], columns_[i].title.size());
  }
  while (row_width(widths) > room) {
    std::size_t* widest = nullptr;
    for (std::size_t i = 0; i < widths.size(); ++i) {
      const bool can_shrink = columns_[i].align == Align::left && widths[i] > kNarrowestText;
      if (can_shrink && (widest == nullptr || widths[i] > *widest)) widest = &widths[i];
    }
    if (widest != nullptr) {
      *widest -= std::clamp<std::size_t>((row_width(widths) - room) / 4, 1, *widest - kNarrowestText);
    } else {
      widths.pop_back();
    }
  }
  return widths;
}

std::string Table::format(const std::vector<std::string>& cells, const std::vector<std::size_t>& widths) const {
  std::string line;
  for (std::size_t i = 0; i < widths.size(); ++i) {
    if (widths[i] == 0) continue;
    const std::string cell = shorten(cells[i], widths[i]);
    const std::string padding(widths[i] - display_width(cell), ' ');
    line.append(columns_[i].align == Align::left ? cell + padding : padding + cell).append(kColumnGap, ' ');
  }
  return line.erase(line.find_last_not_of(' ') + 1);
}

std::vector<std::string> Table::lines(const Terminal& terminal, std::size_t indent) const {
  const std::vector<std::size_t> widths = fitted_widths(terminal.room(indent));
  const std::string margin(indent, ' ');
  std::vector<std::string> titles(columns_.size());
  std::ranges::transform(columns_, titles.begin(), &Column::title);

  std::vector<std::string> lines;
  if (const std::string heading = format(titles, widths); !heading.empty()) {
    lines.push_back(margin + terminal.paint(Style::dim, heading));
  }
  for (const Row& row : rows_) lines.push_back(margin + terminal.paint(row.style, format(row.cells, widths)));
  return lines;
}

void Table::print(const Terminal& terminal, std::size_t indent) const {
  for (const std::string& line : lines(terminal, indent)) terminal.line("{}", line);
}

}  // namespace nmt::render
