#include "render/stack_text.h"

#include <algorithm>
#include <span>

#include "analysis/java_frames.h"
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

// Where the program's own frames end. Outermost is the program's entry, which may have no name, and then libc.
analysis::Stack::const_iterator end_of_own_frames(const analysis::Stack& stack) {
  const auto in_libc = [](const Frame* frame) { return frame->module.starts_with("libc.so"); };
  const bool has_entry = stack.back()->function == "_start" || (stack.size() > 1 && in_libc(stack.end()[-2]));
  return std::find_if_not(stack.rbegin() + (has_entry ? 1 : 0), stack.rend(), in_libc).base();
}

// The VM's frames between the allocator and the entry that Java called, where they are many.
std::size_t frames_inside_vm(const analysis::Stack& stack) {
  constexpr std::ptrdiff_t kFew = 4;
  const std::ptrdiff_t run =
      std::ranges::find_if_not(stack, [](const Frame* frame) { return is_in_vm(*frame); }) - stack.begin();
  return run > kFew && has_java(stack) ? run - 1 : 0;
}

}  // namespace

std::string brief_name(const Frame& frame) {
  std::string name = short_name(frame.name());
  if (const std::size_t method = name.rfind('.'); is_java(frame) && method != std::string::npos && method != 0) {
    name.erase(0, name.rfind('.', method - 1) + 1);
  }
  return printable(name);
}

std::string frame_text(const Frame& frame) {
  const std::string name = brief_name(frame);
  const std::string place = place_of(frame);
  return place.empty() ? name : fmt::format("{} ({})", name, place);
}

std::string stack_line(const analysis::Stack& stack, std::size_t width) {
  if (stack.empty()) return shorten(kNoStack, width);
  auto first = std::ranges::find_if_not(first_telling_frame(stack), stack.end(), &Frame::is_standard_library);
  auto last = end_of_own_frames(stack);
  if (first >= last) std::tie(first, last) = std::pair{stack.begin(), stack.end()};

  constexpr std::string_view kMore = " < ...";
  std::string line = shorten(frame_text(**first), width);
  while (++first != last) {
    // Names tell more than addresses, so a run of frames without one gives way to them.
    const auto named = std::find_if(first, last, [](const Frame* frame) { return !frame->function.empty(); });
    const bool skips = named != first && named != last;
    if (skips) first = named;
    if (first[0]->name() == first[-1]->name()) continue;
    const std::string longer = line + (skips ? " < ... < " : " < ") + brief_name(**first);
    if (display_width(longer) + (first + 1 == last ? 0 : kMore.size()) > width) {
      return display_width(line) + kMore.size() <= width ? line.append(kMore) : line;
    }
    line = longer;
  }
  return line;
}

void print_stack(const Terminal& terminal, const analysis::Stack& stack, std::size_t indent, std::size_t most) {
  const std::string margin(indent, ' ');
  if (stack.empty()) return terminal.line("{}{}", margin, terminal.paint(Style::dim, kNoStack));
  const auto own = static_cast<std::size_t>(end_of_own_frames(stack) - stack.begin());
  const bool shows_all = most == std::numeric_limits<std::size_t>::max();
  const std::size_t folded = shows_all ? 0 : frames_inside_vm(stack);
  if (folded != 0) {
    terminal.line("{}{}", margin, terminal.paint(Style::dim, fmt::format("... {} frames inside the JVM", folded)));
  }
  const std::size_t telling = (own == 0 || shows_all ? stack.size() : own) - folded;
  const std::size_t shown = telling - 1 <= most ? telling : most;
  for (const Frame* frame : std::span{stack}.subspan(folded, shown)) {
    const std::size_t room = terminal.room(indent);
    const std::string place = shorten(place_of(*frame), room / 2);
    const std::string name = shorten(printable(short_name(frame->name())), room - display_width(place) - 2);
    terminal.line("{}{}{}{}", margin, name, place.empty() ? "" : "  ", terminal.paint(Style::dim, place));
  }
  if (shown < telling) {
    const std::string rest = "... " + counted(static_cast<std::int64_t>(telling - shown), "more frame");
    terminal.line("{}{}", margin, terminal.paint(Style::dim, rest));
  }
}

}  // namespace nmt::render
