// Splits NMT_OPTIONS into words. wordexp(3) would allocate, and run commands.
#include "options/options.h"

namespace nmt::options {

Error parse_text(std::span<char> text, Settings& settings) noexcept {
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  Error error;
  FixedList<std::string_view, 600> words;
  char* out = text.data();
  for (auto in = text.begin(); in != text.end();) {
    if (is_space(*in)) {
      ++in;
      continue;
    }
    const char* const start = out;
    char quote = '\0';
    for (; in != text.end() && (quote != '\0' || !is_space(*in)); ++in) {
      if (*in == quote) {
        quote = '\0';
      } else if (quote == '\0' && (*in == '\'' || *in == '"')) {
        quote = *in;
      } else {
        if (*in == '\\' && quote != '\'' && in + 1 != text.end()) ++in;
        *out++ = *in;
      }
    }
    if (quote != '\0') return error << "the quote " << quote << " is not closed";
    if (!words.push({start, out})) return error << "there can be 600 words at most";
  }
  std::span<const std::string_view> rest{words.begin(), words.end()};
  error = parse(rest, settings);
  if (error.empty() && !rest.empty()) error.append_printable(rest.front()) << " is not an option";
  return error;
}

}  // namespace nmt::options
