// Prints the tables that packaging/completion.bash works from.
#include <fmt/format.h>

#include <ranges>

#include "manual.h"
#include "record/category.h"

namespace nmt::manual {
namespace {

std::string values_of(const cli::Parameter& parameter) {
  if (!parameter.choices.empty()) return fmt::format("{}", fmt::join(parameter.choices, " "));
  switch (parameter.completion) {
    case cli::Completion::file: return "@files";
    case cli::Completion::pid: return "@pids";
    case cli::Completion::target: return "@pids @files";
    case cli::Completion::category: return fmt::format("{} total", fmt::join(record::kBuiltInCategories, " "));
    case cli::Completion::nothing: break;
  }
  return "";
}

void print_row(std::string_view path, std::string_view key, std::string_view words) {
  fmt::print("  ['{} {}']='{}'\n", path, key, words);
}

void print_rows(const Entry& entry) {
  std::vector<std::string_view> options{"--help"};
  if (entry.path == "nmt") options.emplace_back("--version");
  int position = 0;
  for (const cli::Parameter& parameter : entry.command.all_parameters()) {
    if (parameter.is_positional()) {
      print_row(entry.path, parameter.repeatable ? "@rest" : std::to_string(position++), values_of(parameter));
    } else {
      options.push_back(parameter.name);
      if (!parameter.value.empty()) print_row(entry.path, parameter.name, values_of(parameter));
    }
  }
  print_row(entry.path, "@options", fmt::format("{}", fmt::join(options, " ")));

  const auto subcommands = entry.command.subcommands | std::views::transform(&cli::Command::name);
  if (!subcommands.empty()) print_row(entry.path, "0", fmt::format("{}", fmt::join(subcommands, " ")));
  if (entry.command.parses_itself) print_row(entry.path, "@rest", "@command");
}

}  // namespace

void print_bash_completion(const Entries& entries) {
  fmt::print("declare -gA _nmt_table=(\n");
  for (const Entry& entry : entries) print_rows(entry);
  fmt::print(")\n");
}

}  // namespace nmt::manual
