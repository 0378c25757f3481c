// --help, from a command's description.
#pragma once

#include "cli/command.h"
#include "render/terminal.h"

namespace nmt::cli {

// "--sort bytes|peak|allocations"
std::string synopsis(const Parameter& parameter);

// "nmt snapshot TARGET -o FILE [OPTIONS]"; `path` is the command as typed.
std::string synopsis(const Command& command, std::string_view path);

void print_help(std::FILE* stream, const Command& command, std::string_view path);

}  // namespace nmt::cli
