// What a slow command is doing, as one line on a terminal's stderr, from its second second on.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

namespace nmt::render {

class Progress {
 public:
  explicit Progress(std::string_view first_step);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // `done` runs from 0 to 1, where that is known.
  void step(std::string_view words, std::optional<double> done = {}) const;
  // Erases the line. Nothing else may be printed before this.
  void finish();
  // For an answer that takes long to print: the line stays only if that goes to a file.
  void start_output();

 private:
  class Ticker;
  std::unique_ptr<Ticker> ticker_;  // none without a terminal
};

}  // namespace nmt::render
