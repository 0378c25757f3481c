// What a program's file says about whether a library can be preloaded into it.
#pragma once

#include <optional>
#include <string>

namespace nmt::process {

// "/usr/bin/x is statically linked", or nothing if it looks fine. Searches PATH, and follows a script's #! line.
std::optional<std::string> obstacle_to_preloading(const std::string& command);

}  // namespace nmt::process
