#include "render/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>

#include "base/environment.h"
#include "base/kernel_text.h"
#include "render/text.h"

namespace nmt::render {

Terminal::Terminal(std::FILE* stream) : stream_(stream) {
  const int descriptor = fileno(stream);
  colour_ =
      isatty(descriptor) != 0 && environment_variable("NO_COLOR").empty() && environment_variable("TERM") != "dumb";
  winsize size{};
  if (const std::uint64_t columns = leading_number(environment_variable("COLUMNS")).value_or(0); columns > 0) {
    width_ = std::min<std::size_t>(columns, kUnlimited);
  } else if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    width_ = size.ws_col;
  }
}

std::string Terminal::paint(Style style, std::string_view text) const {
  constexpr std::array kCodes{"0", "1", "2", "32", "33", "1;31", "36"};
  if (!colour_ || style == Style::plain || text.empty()) return std::string{text};
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes[static_cast<std::size_t>(style)], text);
}

void Terminal::paragraph(std::string_view text, std::string_view lead) const {
  const std::string indent(display_width(lead), ' ');
  for (const std::string& part : wrap(text, room(indent.size()))) {
    line("{}{}", part.empty() && lead == indent ? "" : lead, part);
    lead = indent;
  }
}

}  // namespace nmt::render
