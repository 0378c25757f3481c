#include "heap/saved_text.h"

#include <algorithm>

namespace nmt::heap {

std::vector<std::string> plain_lines(std::string_view saved) {
  for (const std::string_view mark : {"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"}) {
    if (saved.starts_with(mark)) saved.remove_prefix(mark.size());
  }
  std::string plain{saved};
  std::erase(plain, '\0');  // all that counts is ASCII, so this reads UTF-16
  for (std::size_t at = 0; (at = plain.find("\xc2\xa0", at)) != std::string::npos;) plain.replace(at, 2, "  ");

  std::vector<std::string> lines;
  for (std::string_view text = plain; !text.empty();) {
    text.remove_prefix(lines.emplace_back(text.substr(0, text.find_first_of("\r\n"))).size());
    text.remove_prefix(std::min<std::size_t>(text.starts_with("\r\n") ? 2 : 1, text.size()));
  }
  return lines;
}

}  // namespace nmt::heap
