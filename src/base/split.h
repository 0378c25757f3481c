// The parts of a text between separators.
#pragma once

#include <algorithm>
#include <string_view>

namespace nmt {

// Cuts `text` at the first separator and returns what came before it.
inline std::string_view take_until(std::string_view& text, char separator) noexcept {
  const std::size_t length = std::min(text.find(separator), text.size());
  const std::string_view head{text.data(), length};
  text.remove_prefix(std::min(length + 1, text.size()));
  return head;
}

}  // namespace nmt
