#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nmt::heap {

// The JVM's own flags in a pasted command line or variable, one to a string.
std::vector<std::string> split_jvm_flags(std::span<const std::string> pasted);

// "-Xmx512m": in the largest unit that gives a whole number.
std::string size_flag(std::string_view prefix, std::size_t bytes);

}  // namespace nmt::heap
