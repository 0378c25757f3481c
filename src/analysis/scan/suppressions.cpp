#include "analysis/scan/suppressions.h"

#include <strings.h>

#include <algorithm>

#include "base/split.h"
#include "process/error.h"
#include "process/files.h"

namespace nmt::analysis {
namespace {

constexpr std::size_t kMostSuppressionBytes = 16 << 20;

std::string_view without_blanks(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\x1a";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

}  // namespace

bool matches_suppression(std::string_view pattern, std::string_view text) {
  if (text.empty()) return false;
  bool at_start = pattern.starts_with('^');
  if (at_start) pattern.remove_prefix(1);
  // As in LeakSanitizer, the first $ ends the pattern.
  const bool at_end = pattern.contains('$');
  pattern = pattern.substr(0, pattern.find('$'));
  for (;; at_start = false) {
    const bool is_last = !pattern.contains('*');
    const std::string_view piece = take_until(pattern, '*');
    if (is_last && at_end) return at_start ? text == piece : text.ends_with(piece);
    const std::size_t at = text.find(piece);
    if (at == std::string_view::npos || (at_start && at != 0)) return false;
    if (is_last) return true;
    text.remove_prefix(at + piece.size());
  }
}

Suppressions::Suppressions(std::string_view text, std::string_view origin) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.contains('\0')) fail("{} is binary or UTF-16; save it as UTF-8 text", origin);
  const char line_end = text.contains('\n') ? '\n' : '\r';
  const auto refuse = [&](int number, std::string_view line) {
    fail("{}:{}: expected leak:PATTERN, as LeakSanitizer has it, and not `{}`", origin, number, line.substr(0, 80));
  };
  std::pair<int, std::string_view> title;
  for (int number = 1; !text.empty(); ++number) {
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    const std::string_view line = without_blanks(take_until(text, line_end));
    if (line.empty() || line.starts_with('#')) continue;
    std::string_view rest = line;
    const std::string type{without_blanks(take_until(rest, ':'))};
    const std::string_view pattern = without_blanks(rest.substr(0, std::min(rest.find(" #"), rest.find("\t#"))));
    if (strcasecmp(type.c_str(), "leak") == 0 && !pattern.empty()) {
      patterns_.emplace_back(pattern);
    } else if (patterns_.empty() && title.first == 0 && type.contains(' ')) {
      title = {number, line};
    } else {
      refuse(number, line);
    }
  }
  // A few words can head a list, but alone they are a mistake.
  if (patterns_.empty() && title.first != 0) refuse(title.first, title.second);
}

Suppressions Suppressions::read(const std::string& path) {
  if (path.empty()) return {};
  return {process::read_file(path, kMostSuppressionBytes), path};
}

bool Suppressions::match(std::string_view text) const {
  return std::ranges::any_of(patterns_, [&](const std::string& pattern) { return matches_suppression(pattern, text); });
}

bool Suppressions::cover(const Profile& profile, record::SiteId id) const {
  const Site* const site = profile.find(id);
  if (patterns_.empty() || site == nullptr) return false;
  const auto matches_frame = [&](const Frame* frame) {
    const Module* const module = profile.stacks.module_of(frame->raw);
    return match(frame->function) || match(frame->file) ||
           match(module != nullptr ? module->binary.path : frame->module);
  };
  const Stack stack = profile.frames(*site);
  return stack.empty() ? match(profile.stacks.library(site->stack)) : std::ranges::any_of(stack, matches_frame);
}

}  // namespace nmt::analysis
