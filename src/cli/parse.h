// A command's words to its Arguments.
#pragma once

#include <span>

#include "cli/command.h"

namespace nmt::cli {

// `path` is the command as typed, "nmt heap run", for messages.
Arguments parse_arguments(const Command& command, std::string_view path, std::span<const std::string_view> words);

}  // namespace nmt::cli
