// The FLAGS of `nmt heap run` and `nmt heap fit`.
#pragma once

#include "cli/command.h"

namespace nmt::cli {

// One flag a word. @FILE and -XX:VMOptionsFile=FILE give way to the flags in that file, as they do for java.
std::vector<std::string> given_jvm_flags(const Arguments& arguments);

}  // namespace nmt::cli
