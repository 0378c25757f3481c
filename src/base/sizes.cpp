#include "base/sizes.h"

#include <strings.h>

#include <charconv>

namespace nmt {
namespace {

// The power of two that a unit stands for.
std::optional<int> shift_of(std::string_view unit) noexcept {
  const auto is = [](std::string_view text, std::string_view word) {
    return text.size() == word.size() && strncasecmp(text.data(), word.data(), word.size()) == 0;
  };
  if (unit.empty() || is(unit, "b")) return 0;
  const std::size_t position = std::string_view{"kKmMgGtT"}.find(unit.front());
  unit.remove_prefix(1);
  if (position == std::string_view::npos || !(unit.empty() || is(unit, "b") || is(unit, "ib"))) return std::nullopt;
  return static_cast<int>(position / 2 + 1) * 10;
}

}  // namespace

std::optional<std::uint64_t> parse_size(std::string_view text) noexcept {
  std::uint64_t whole = 0;
  auto [rest, error] = std::from_chars(text.begin(), text.end(), whole);
  if (error != std::errc{}) return std::nullopt;

  std::uint64_t fraction = 0;
  std::uint64_t scale = 1;
  if (rest != text.end() && *rest == '.') {
    const auto parsed = std::from_chars(rest + 1, text.end(), fraction);
    if (parsed.ec != std::errc{} || parsed.ptr - rest > 7) return std::nullopt;
    for (++rest; rest != parsed.ptr; ++rest) scale *= 10;
  }
  const auto shift = shift_of({rest, text.end()});
  if (!shift || (*shift == 0 && scale != 1) || whole > std::uint64_t{INT64_MAX} >> *shift) return std::nullopt;
  return (whole << *shift) + (fraction << *shift) / scale;
}

FixedText<15> size_text(std::int64_t bytes) noexcept {
  FixedText<15> text;
  if (bytes < 0) text << '-';
  const std::uint64_t magnitude = bytes < 0 ? -static_cast<std::uint64_t>(bytes) : bytes;
  if (magnitude < 1024) return text << magnitude << " B";
  double scaled = static_cast<double>(magnitude) / 1024;
  const char* unit = "KMGTPE";
  for (; scaled >= 1023.95; ++unit) scaled /= 1024;
  const auto tenths = static_cast<std::uint64_t>(scaled * 20 + 1) / 2;
  return text << tenths / 10 << '.' << tenths % 10 << ' ' << *unit << "iB";
}

}  // namespace nmt
