// Symbols' names as people know them.
#pragma once

#include <string>
#include <string_view>

namespace nmt::symbols {

// Demangled, without a symbol version, and without the suffix of a compiler's clone such as .constprop.0 or .cold.
std::string readable_name(std::string_view symbol);

// A C++ name without its return type, template arguments and parameters: "std::vector<>::push_back".
std::string short_name(std::string_view function);

}  // namespace nmt::symbols
