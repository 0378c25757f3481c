#pragma once

#include <span>
#include <string>
#include <vector>

namespace nmt::heap {

// The JVM's own flags in a pasted command line or variable, one to a string.
std::vector<std::string> split_jvm_flags(std::span<const std::string> pasted);

}  // namespace nmt::heap
