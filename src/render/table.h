// Aligned columns that fit the terminal.
#pragma once

#include <string>
#include <vector>

#include "render/terminal.h"

namespace nmt::render {

class Table {
 public:
  enum class Align { left, right };
  struct Column {
    std::string title;
    Align align = Align::right;
  };

  // With no titles there is no heading. A column whose cells are all empty is left out.
  explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

  // Cells are made printable here, so they can be the host's text and cannot hold colour. Last cells may be left out.
  void add(std::vector<std::string> cells, Style style = Style::plain);

  bool empty() const { return rows_.empty(); }

  // If the table is too wide, left-aligned columns are shortened, and then the last columns are dropped.
  std::vector<std::string> lines(const Terminal& terminal, std::size_t indent = 0) const;
  void print(const Terminal& terminal, std::size_t indent = 0) const;

 private:
  struct Row {
    std::vector<std::string> cells;
    Style style;
  };

  std::vector<std::size_t> fitted_widths(std::size_t room) const;
  std::string format(const std::vector<std::string>& cells, const std::vector<std::size_t>& widths) const;

  std::vector<Column> columns_;
  std::vector<Row> rows_;
};

}  // namespace nmt::render
