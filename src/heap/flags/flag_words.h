#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nmt::heap {

// The JVM's own flags, one to a string, out of a command line, a variable, a Dockerfile's line or a file of flags. They
// end at `-jar` or the main class. Throws InputError for a word that was meant as a flag, but that java would not take.
std::vector<std::string> split_jvm_flags(std::span<const std::string> pasted);

// "-Xmx512m": in the largest unit that gives a whole number.
std::string size_flag(std::string_view prefix, std::size_t bytes);

}  // namespace nmt::heap
