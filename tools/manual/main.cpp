#include <cstdio>
#include <map>

#include "manual.h"

namespace nmt::manual {
namespace {

void add_entries(Entries& entries, const std::string& path, const cli::Command& command) {
  entries.push_back({path, command});
  for (const cli::Command& subcommand : command.subcommands) {
    add_entries(entries, path + " " + std::string{subcommand.name}, subcommand);
  }
}

}  // namespace
}  // namespace nmt::manual

int main(int count, char** values) {
  using namespace nmt::manual;
  const std::map<std::string_view, void (*)(const Entries&)> printers{
      {"man", print_man_page}, {"bash", print_bash_completion}, {"zsh", print_zsh_completion}};
  if (count != 2 || !printers.contains(values[1])) {
    std::fputs("usage: manual man|bash|zsh\n", stderr);
    return 2;
  }
  Entries entries;
  add_entries(entries, "nmt", nmt::cli::root_command());
  printers.at(values[1])(entries);
  return std::fflush(stdout) == 0 ? 0 : 1;
}
