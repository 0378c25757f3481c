#include "render/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <cstring>
#include <cwchar>

#include "base/sizes.h"

namespace nmt::render {
namespace {

struct Glyph {
  std::size_t bytes;
  int columns;  // negative for what must not reach a terminal
};

Glyph first_glyph(std::string_view text) {
  const auto byte = static_cast<unsigned char>(text.front());
  if (byte < 0x80) return {1, byte >= 0x20 && byte != 0x7f ? 1 : -1};
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  wchar_t character = 0;
  std::mbstate_t state{};
  const std::size_t length = std::mbrtowc(&character, text.data(), text.size(), &state);
  const Glyph glyph = length <= text.size() ? Glyph{length, wcwidth(character)} : Glyph{1, -1};
  uselocale(previous);
  const bool reorders_text =
      (character >= 0x202a && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
  return reorders_text ? Glyph{glyph.bytes, -1} : glyph;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const Glyph glyph = first_glyph(text);
    result += glyph.columns < 0 ? "?" : text.substr(0, glyph.bytes);
    text.remove_prefix(glyph.bytes);
  }
  return result;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const Glyph glyph =
        text.front() == '\x1b' ? Glyph{std::min(text.find('m'), text.size() - 1) + 1, 0} : first_glyph(text);
    width += std::abs(glyph.columns);
    text.remove_prefix(glyph.bytes);
  }
  return width;
}

std::string shorten(std::string_view text, std::size_t width) {
  if (text.size() <= width || display_width(text) <= width) return std::string{text};
  const std::size_t dots = std::min<std::size_t>(3, width);
  std::size_t kept = 0;
  for (std::size_t used = dots;;) {
    const Glyph glyph = first_glyph(text.substr(kept));
    used += std::abs(glyph.columns);
    if (used > width) break;
    kept += glyph.bytes;
  }
  return std::string{text.substr(0, kept)}.append(dots, '.');
}

std::vector<std::string> wrap(std::string_view text, std::size_t width) {
  std::vector<std::string> lines(1);
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find_first_of(" \n"));
    if (!lines.back().empty() && display_width(lines.back()) + 1 + display_width(word) > width) lines.emplace_back();
    lines.back().append(lines.back().empty() ? "" : " ").append(word);
    text.remove_prefix(word.size());
    if (text.starts_with('\n')) lines.emplace_back();
    if (!text.empty()) text.remove_prefix(1);
  }
  return lines;
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || std::strchr("%+,-./:=@_", c) != nullptr; };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string{text};
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string_view{"'\\''"} : std::string_view{&c, 1};
  return word + '\'';
}

std::string shell_line(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line.append(line.empty() ? "" : " ").append(printable(shell_word(word)));
  return line;
}

std::string bytes_text(std::int64_t bytes) { return std::string{size_text(bytes).view()}; }

std::string signed_bytes_text(std::int64_t bytes) { return (bytes > 0 ? "+" : "") + bytes_text(bytes); }

std::string count_text(std::int64_t count) {
  std::string text = std::to_string(count);
  const std::size_t sign = count < 0 ? 1 : 0;
  for (std::size_t end = text.size(); end > sign + 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count_text(count), noun, count == 1 || count == -1 ? "" : "s");
}

std::string duration_text(std::int64_t milliseconds) {
  const std::int64_t seconds = milliseconds / 1000;
  if (seconds < 60) return fmt::format("{:.{}f} s", static_cast<double>(milliseconds) / 1000, seconds < 10 ? 2 : 1);
  if (seconds < 3600) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  if (seconds < 86400) return fmt::format("{} h {} min", seconds / 3600, seconds / 60 % 60);
  return fmt::format("{} d {} h", seconds / 86400, seconds / 3600 % 24);
}

std::string percent_text(std::int64_t part, std::int64_t whole) {
  if (whole == 0) return "-";
  const double percent = 100 * static_cast<double>(part) / static_cast<double>(whole);
  return percent > 0 && percent < 1 ? "<1%" : fmt::format("{:.0f}%", percent);
}

std::string signal_text(int signal) {
  const char* name = sigabbrev_np(signal);
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal);
}

}  // namespace nmt::render
