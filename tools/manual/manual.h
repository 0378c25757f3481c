// Writes the man page and the shells' completions from the command's description of itself.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace nmt::manual {

struct Entry {
  std::string path;  // as typed: "nmt heap run"
  cli::Command command;
};

// `nmt` itself comes first, and each command before its subcommands.
using Entries = std::vector<Entry>;

void print_man_page(const Entries& entries);
void print_bash_completion(const Entries& entries);
void print_zsh_completion(const Entries& entries);

}  // namespace nmt::manual
