#include "render/stack_text.h"

#include <algorithm>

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

// Where the program's own frames end. Outermost is the program's entry, which may have no name, then libc, and for a
// std::thread the C++ library.
analysis::Stack::const_iterator end_of_own_frames(const analysis::Stack& stack) {
  const auto in_libc = [](const Frame* frame) { return frame->module.starts_with("libc.so"); };
  const bool has_entry = stack.back()->function == "_start" || (stack.size() > 1 && in_libc(stack.end()[-2]));
  const auto starts_up = [&](const Frame* frame) { return in_libc(frame) || frame->is_standard_library(); };
  return std::find_if_not(stack.rbegin() + (has_entry ? 1 : 0), stack.rend(), starts_up).base();
}

// A library's inner workings, which one line can stand for.
struct Fold {
  std::ptrdiff_t frames = 0;
  std::string_view library;
};

// The fold that starts at `first`, if any. It leaves out the function through which the library was called.
Fold fold_at(const analysis::Stack& stack, analysis::Stack::const_iterator first) {
  const auto inner_frames = [&](auto is_inside) {
    return std::ranges::find_if_not(first, stack.end(), is_inside) - first - 1;
  };
  if (const auto frames = inner_frames(&Frame::is_standard_library); frames >= 2) return {frames, "the C++ library"};
  if (first != stack.begin() || !has_java(stack)) return {};
  const auto frames = inner_frames([](const Frame* frame) { return is_in_vm(*frame); });
  return frames >= 4 ? Fold{frames, "the JVM"} : Fold{};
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
    // The program's names tell more than addresses and the C++ library's frames, so those give way to them.
    const auto named = std::find_if(
        first, last, [](const Frame* frame) { return !frame->function.empty() && !frame->is_standard_library(); });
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
  const auto print_note = [&](const std::string& note) {
    terminal.line("{}{}", margin, terminal.paint(Style::dim, "... " + note));
  };
  const bool shows_all = most == std::numeric_limits<std::size_t>::max();
  const auto own_end = end_of_own_frames(stack);
  const auto end = shows_all || own_end == stack.begin() ? stack.end() : own_end;
  std::size_t shown = 0;
  for (auto frame = stack.begin(); frame != end; ++frame, ++shown) {
    if (shown >= most && end - frame > 1) return print_note(counted(end - frame, "more frame"));
    if (const Fold fold = shows_all ? Fold{} : fold_at(stack, frame); fold.frames != 0) {
      print_note(fmt::format("{} frames inside {}", fold.frames, fold.library));
      frame += fold.frames;
    }
    const std::size_t room = terminal.room(indent);
    const std::string place = shorten(place_of(**frame), room / 2);
    const std::string name = shorten(printable(short_name((*frame)->name())), room - display_width(place) - 2);
    terminal.line("{}{}{}{}", margin, name, place.empty() ? "" : "  ", terminal.paint(Style::dim, place));
  }
}

}  // namespace nmt::render
