#pragma once

#include <cstdlib>
#include <string_view>

namespace nmt {

// Empty if it is not set. The text is terminated.
inline std::string_view environment_variable(const char* name) noexcept {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace nmt
