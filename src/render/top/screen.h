// What `nmt top` shows, as lines of text that know nothing of the terminal.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "render/terminal.h"

namespace nmt::render::top {

// Printable text without colour.
struct Line {
  std::string text;
  Style style = Style::plain;
};

struct Page {
  std::vector<Line> heading;  // stays in place
  std::vector<Line> rows;     // these scroll, and one of them is selected
  std::string keys;
};

class Screen {
 public:
  virtual ~Screen() = default;

  // Reads the records again.
  virtual void refresh() {}
  virtual Page page(std::size_t width) const = 0;
  // Names a row from one refresh to the next, so that the selection follows it.
  virtual std::uint64_t identity(std::size_t row) const { return row; }
  // The screen behind a row, if there is one.
  virtual std::unique_ptr<Screen> open(std::size_t /*row*/) { return nullptr; }
  // True if the key changed the rows.
  virtual bool press(int /*key*/) { return false; }
};

// Takes over the terminal until the user quits. `first` has been refreshed.
void run_interactively(std::unique_ptr<Screen> first, double interval_seconds);

}  // namespace nmt::render::top
