// The figures that both log formats are made of.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "heap/log/gc_log.h"

namespace nmt::heap::log {

constexpr bool is_digit(char character) { return character >= '0' && character <= '9'; }

// Reads from the front of a line. A method that finds something else there leaves the cursor where it was.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  void advance(std::size_t characters) { rest_.remove_prefix(characters); }

  bool take(std::string_view expected) {
    const bool found = rest_.starts_with(expected);
    if (found) advance(expected.size());
    return found;
  }
  // Moves past the next `text`, wherever in the line it is.
  bool skip_past(std::string_view text);
  void skip_blanks();

  std::optional<std::size_t> whole_number();
  std::optional<double> decimal();          // 1.25, or 1,25 as a JVM writes it in many locales
  std::optional<double> date();             // 2024-05-01T12:00:00.250+0200, as seconds since 1970
  std::optional<std::size_t> size();        // 8192K
  std::optional<Change> change();           // 8192K->1023K(9216K), or 8192K(9216K)->1023K(9216K)
  std::optional<Change> occupancy();        // 8192K(9216K)
  std::optional<std::string_view> cause();  // (System.gc())

 private:
  std::string_view rest_;
};

// Turns stamps that count from some other moment into seconds since the first of them.
class Stopwatch {
 public:
  double since_first(double seconds) {
    if (!first_) first_ = seconds;
    return seconds - *first_;
  }

 private:
  std::optional<double> first_;
};

}  // namespace nmt::heap::log
