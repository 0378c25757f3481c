#include "render/stack_text.h"

#include <algorithm>
#include <span>

#include "process/files.h"
#include "render/text.h"

namespace nmt::render {
namespace {

using analysis::Frame;

constexpr std::string_view kNoStack = "(no stack was kept)";

std::string place_of(const Frame& frame) {
  if (frame.file.empty()) return frame.function.empty() ? "" : printable(frame.module);
  const std::string file = printable(process::base_name(frame.file));
  return frame.line == 0 ? file : fmt::format("{}:{}", file, frame.line);
}

bool is_standard_library(const Frame* frame) {
  const std::string name = short_name(frame->function);
  return name.starts_with("std::") || name.starts_with("__gnu_cxx::") || frame->module.starts_with("libstdc++.so") ||
         frame->file.find("/include/c++/") != std::string::npos;
}

bool is_start_up(const Frame* frame) { return frame->function == "_start" || frame->module.starts_with("libc.so"); }

// The length of the name of an operator at the start of `text`, whose brackets open nothing; or 0.
std::size_t operator_length(std::string_view text) {
  constexpr std::string_view kOperator = "operator";
  if (!text.starts_with(kOperator)) return 0;
  if (text.substr(kOperator.size()).starts_with("()")) return kOperator.size() + 2;
  if (text.substr(kOperator.size()).starts_with(' ')) return kOperator.size() + 1;
  return std::min(text.find_first_not_of("<>=-*", kOperator.size()), text.size());
}

}  // namespace

std::string short_name(std::string_view function) {
  if (function.find_first_of("(<") == std::string_view::npos || function.ends_with("init>"))
    return std::string{function};
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string name;
  int depth = 0;
  for (std::string_view rest = function; !rest.empty();) {
    const char next = rest.front();
    std::size_t length = operator_length(rest);
    if (length != 0) {
      if (depth == 0) name += rest.substr(0, length);
    } else if (rest.starts_with(kAnonymous)) {
      length = kAnonymous.size();
    } else if (next == '<' || next == '(') {
      if (depth++ == 0 && next == '<') name += "<>";
    } else if ((next == '>' || next == ')') && depth > 0) {
      --depth;
    } else if (depth == 0 && next == ' ') {
      // A qualifier follows the parameters; anything else follows a return type.
      const bool qualifies = rest.starts_with(" const") || rest.starts_with(" &") || rest.starts_with(" [");
      const bool has_parameters = function.substr(0, function.size() - rest.size()).ends_with(')');
      if (qualifies) length = std::min(rest.find_first_of(has_parameters ? ":" : " :", 1), rest.size());
      if (!qualifies && !name.ends_with("operator<")) name.clear();
    } else if (depth == 0) {
      name += next;
    }
    rest.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return name.empty() ? std::string{function} : name;
}

std::string frame_text(const Frame& frame) {
  const std::string name = printable(short_name(frame.name()));
  const std::string place = place_of(frame);
  return place.empty() ? name : fmt::format("{} ({})", name, place);
}

std::string stack_line(const analysis::Stack& stack, std::size_t width) {
  if (stack.empty()) return shorten(kNoStack, width);
  auto first = std::ranges::find_if_not(stack, is_standard_library);
  auto last = std::find_if_not(stack.rbegin(), stack.rend(), is_start_up).base();
  if (first >= last) std::tie(first, last) = std::pair{stack.begin(), stack.end()};

  constexpr std::string_view kMore = " < ...";
  std::string line = shorten(frame_text(**first), width);
  while (++first != last) {
    const std::string longer = line + " < " + printable(short_name((*first)->name()));
    if (display_width(longer) + (first + 1 == last ? 0 : kMore.size()) > width) {
      return display_width(line) + kMore.size() <= width ? line.append(kMore) : line;
    }
    line = longer;
  }
  return line;
}

void print_stack(const Terminal& terminal, const analysis::Stack& stack, std::size_t indent, std::size_t most) {
  const std::string margin(indent, ' ');
  if (stack.empty()) terminal.line("{}{}", margin, terminal.paint(Style::dim, kNoStack));
  const std::size_t shown = stack.size() - 1 <= most ? stack.size() : std::min(most, stack.size());
  for (const Frame* frame : std::span{stack}.first(shown)) {
    const std::size_t room = terminal.room(indent);
    const std::string place = shorten(place_of(*frame), room / 2);
    const std::string name = shorten(printable(short_name(frame->name())), room - display_width(place) - 2);
    terminal.line("{}{}{}{}", margin, name, place.empty() ? "" : "  ", terminal.paint(Style::dim, place));
  }
  if (shown < stack.size()) {
    const std::string rest = "... " + counted(static_cast<std::int64_t>(stack.size() - shown), "more frame");
    terminal.line("{}{}", margin, terminal.paint(Style::dim, rest));
  }
}

}  // namespace nmt::render
