// Words and figures for people.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace nmt::render {

// Text from the host, made safe for a terminal: control characters and broken UTF-8 become '?'.
std::string printable(std::string_view text);

// The columns that printable text takes. Colour takes none.
std::size_t display_width(std::string_view text);

// Printable text without colour, with its end replaced by "..." if it is wider than `width`.
std::string shorten(std::string_view text, std::size_t width);

// Breaks at spaces and newlines. A word that is wider than `width` gets a line of its own.
std::vector<std::string> wrap(std::string_view text, std::size_t width);

// One word for a shell, in quotes only if it needs them.
std::string shell_word(std::string_view text);
// Such words with spaces between them, made printable.
std::string shell_line(const std::vector<std::string>& words);

std::string bytes_text(std::int64_t bytes);                       // "1.5 MiB"
std::string signed_bytes_text(std::int64_t bytes);                // "+1.5 MiB"
std::string count_text(std::int64_t count);                       // "1,234,567"
std::string counted(std::int64_t count, std::string_view noun);   // "1 block", "2 blocks"
std::string duration_text(std::int64_t milliseconds);             // "0.25 s", "3 min 20 s", "2 d 4 h"
std::string percent_text(std::int64_t part, std::int64_t whole);  // "42%"
std::string signal_text(int signal);                              // "SIGKILL"

}  // namespace nmt::render
