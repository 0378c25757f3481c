// Prints the functions that follow packaging/completion.zsh.
#include <fmt/format.h>

#include <algorithm>

#include "manual.h"
#include "record/category.h"

namespace nmt::manual {
namespace {

// For a field of an _arguments specification.
std::string field(std::string_view text) {
  std::string result;
  for (const char character : text) {
    if (std::string_view{"\\[]:"}.find(character) != std::string_view::npos) result += '\\';
    result += character;
  }
  return result;
}

void print_word(std::string_view word) {
  fmt::print(" \\\n    '");
  for (const char character : word) fmt::print("{}", character == '\'' ? "'\\''" : std::string{character});
  fmt::print("'");
}

std::string action_for(const cli::Parameter& parameter) {
  if (!parameter.choices.empty()) return fmt::format("({})", fmt::join(parameter.choices, " "));
  switch (parameter.completion) {
    case cli::Completion::file: return "_files";
    case cli::Completion::pid: return "_nmt_pids";
    case cli::Completion::target: return "_nmt_targets";
    case cli::Completion::category: return fmt::format("({} total)", fmt::join(record::kBuiltInCategories, " "));
    case cli::Completion::nothing: break;
  }
  return " ";
}

// The parser takes any option more than once.
std::string specification(const cli::Parameter& parameter) {
  if (parameter.is_positional()) {
    return fmt::format("{}:{}:{}", parameter.repeatable ? "*" : "", field(parameter.name), action_for(parameter));
  }
  if (parameter.value.empty()) return fmt::format("{}[{}]", parameter.name, field(parameter.help));
  return fmt::format("*{}[{}]:{}:{}", parameter.name, field(parameter.help), field(parameter.value),
                     action_for(parameter));
}

void print_function(const Entry& entry) {
  std::string name = "_nmt_" + entry.path;
  std::ranges::replace(name, ' ', '_');
  const cli::Command& command = entry.command;
  if (command.subcommands.empty()) {
    fmt::print("{}() {{\n  _arguments -S {}", name, command.parses_itself ? "-A '-*' :" : ":");
    print_word("--help[tell more]");
    for (const cli::Parameter& parameter : command.all_parameters()) print_word(specification(parameter));
    if (command.parses_itself) print_word("*:::command:_normal");
  } else {
    fmt::print("{0}() {{\n  _nmt_subcommands {0}", name);
    for (const cli::Command& each : command.subcommands) print_word(fmt::format("{}:{}", each.name, each.summary));
  }
  fmt::print("\n}}\n\n");
}

}  // namespace

void print_zsh_completion(const Entries& entries) {
  for (const Entry& entry : entries) print_function(entry);
  fmt::print("_nmt_nmt\n");
}

}  // namespace nmt::manual
