// Text output. Whatever comes from the host goes through printable() before it gets here.
#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <string>
#include <string_view>

namespace nmt::render {

enum class Style { plain, bold, dim, good, warning, bad, accent };

// Lines that only sum something up stop here, however wide the terminal is.
inline constexpr std::size_t kSummaryWidth = 120;

class Terminal {
 public:
  static constexpr std::size_t kUnlimited = 1 << 20;

  // Colour only on a terminal, and never under NO_COLOR. The width is COLUMNS, or the terminal's, or unlimited.
  explicit Terminal(std::FILE* stream);
  Terminal(std::FILE* stream, std::size_t width, bool colour) : stream_(stream), width_(width), colour_(colour) {}

  std::size_t width() const { return width_; }
  // What is left of a line after `used` columns; never too little to be of use.
  std::size_t room(std::size_t used) const { return width_ > used + 16 ? width_ - used : 16; }
  Terminal no_wider_than(std::size_t most) const { return {stream_, width_ < most ? width_ : most, colour_}; }
  std::string paint(Style style, std::string_view text) const;

  // Errors stay with the stream, and main() looks at them once.
  void write(std::string_view text) const { std::fwrite(text.data(), 1, text.size(), stream_); }
  void blank_line() const { write("\n"); }

  template <class... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) const {
    write(fmt::format(format, std::forward<Values>(values)...) + '\n');
  }

  // Prose after `lead`, wrapped to the width with later lines indented to match.
  void paragraph(std::string_view text, std::string_view lead = {}) const;

 private:
  std::FILE* stream_;
  std::size_t width_ = kUnlimited;
  bool colour_ = false;
};

}  // namespace nmt::render
