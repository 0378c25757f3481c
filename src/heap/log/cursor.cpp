#include "heap/log/cursor.h"

#include <array>
#include <charconv>
#include <cmath>
#include <ctime>

#include "heap/units.h"

namespace nmt::heap::log {
namespace {

// Far above any heap, and low enough that no sum of sizes can wrap.
constexpr std::size_t kLargestSize = std::size_t{1} << 46;
constexpr std::size_t kLongestCause = 60;

}  // namespace

bool Cursor::skip_past(std::string_view text) {
  const std::size_t at = rest_.find(text);
  if (at != std::string_view::npos) advance(at + text.size());
  return at != std::string_view::npos;
}

void Cursor::skip_blanks() { advance(std::min(rest_.find_first_not_of(" \t"), rest_.size())); }

std::optional<std::size_t> Cursor::whole_number() {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number);
  if (error != std::errc{}) return std::nullopt;
  advance(end - rest_.begin());
  return number;
}

std::optional<double> Cursor::decimal() {
  Cursor ahead = *this;
  const auto whole = ahead.whole_number();
  if (!whole || !(ahead.take(".") || ahead.take(","))) return std::nullopt;
  const std::size_t length = ahead.rest_.size();
  const auto fraction = ahead.whole_number();
  if (!fraction) return std::nullopt;
  *this = ahead;
  return static_cast<double>(*whole) + static_cast<double>(*fraction) / std::pow(10, length - rest_.size());
}

std::optional<double> Cursor::date() {
  Cursor ahead = *this;
  std::array<int, 5> fields{};
  for (std::size_t index = 0; index < fields.size(); ++index) {
    const auto field = ahead.whole_number();
    if (!field || *field > 9999 || !ahead.take(std::string_view{"--T::"}.substr(index, 1))) return std::nullopt;
    fields[index] = static_cast<int>(*field);
  }
  const auto seconds = ahead.decimal();
  const bool east = ahead.take("+");
  const auto zone = east || ahead.take("-") ? ahead.whole_number() : std::nullopt;
  if (!seconds || !zone || *zone > 9999) return std::nullopt;
  *this = ahead;
  std::tm minute{.tm_min = fields[4],
                 .tm_hour = fields[3],
                 .tm_mday = fields[2],
                 .tm_mon = fields[1] - 1,
                 .tm_year = fields[0] - 1900};
  const std::size_t offset_minutes = *zone / 100 * 60 + *zone % 100;
  return static_cast<double>(timegm(&minute)) + *seconds + static_cast<double>(offset_minutes) * (east ? -60 : 60);
}

std::optional<std::size_t> Cursor::size() {
  Cursor ahead = *this;
  const auto number = ahead.whole_number();
  const std::size_t unit = ahead.take("K") ? kKiB : ahead.take("M") ? kMiB : ahead.take("G") ? kGiB : 0;
  if (!number || unit == 0 || *number > kLargestSize / unit) return std::nullopt;
  *this = ahead;
  return *number * unit;
}

std::optional<Change> Cursor::occupancy() {
  Cursor ahead = *this;
  const auto used = ahead.size();
  const auto capacity = used && ahead.take("(") ? ahead.size() : std::nullopt;
  if (!capacity || !ahead.take(")")) return std::nullopt;
  *this = ahead;
  return Change{*used, *used, *capacity};
}

std::optional<Change> Cursor::change() {
  Cursor ahead = *this;
  const auto with_capacity = ahead.occupancy();
  const auto before = with_capacity ? with_capacity->before : ahead.size();
  const auto after = before && ahead.take("->") ? ahead.occupancy() : std::nullopt;
  if (!after) return std::nullopt;
  *this = ahead;
  return Change{*before, after->after, after->capacity};
}

std::optional<std::string_view> Cursor::cause() {
  if (!rest_.starts_with('(')) return std::nullopt;
  const std::string_view text = rest_.substr(1, kLongestCause);
  std::size_t end = text.find(')');
  if (end == std::string_view::npos) return std::nullopt;
  if (text.substr(0, end + 2).ends_with("())")) ++end;
  advance(end + 2);
  return text.substr(0, end);
}

}  // namespace nmt::heap::log
