#include "cli/help.h"

#include <fmt/format.h>

#include <algorithm>

namespace nmt::cli {
namespace {

using render::Style;
using render::Terminal;

struct HelpEntry {
  std::string term;
  std::string_view meaning;
};

void print_heading(const Terminal& terminal, std::string_view heading) {
  terminal.line("\n{}", terminal.paint(Style::bold, heading));
}

// A term that is too long for its column gets a line of its own.
void print_entries(const Terminal& terminal, std::string_view heading, const std::vector<HelpEntry>& entries) {
  if (entries.empty()) return;
  print_heading(terminal, heading);
  std::size_t column = 4;
  for (const HelpEntry& entry : entries) {
    if (entry.term.size() <= terminal.width() / 4) column = std::max(column, entry.term.size());
  }
  for (const HelpEntry& entry : entries) {
    const bool fits = entry.term.size() <= column;
    if (!fits) terminal.line("  {}", entry.term);
    terminal.paragraph(entry.meaning, fmt::format("  {:{}}  ", fits ? entry.term : "", column));
  }
}

}  // namespace

std::string synopsis(const Parameter& parameter) {
  if (parameter.is_positional()) return fmt::format("{}{}", parameter.name, parameter.repeatable ? "..." : "");
  if (!parameter.choices.empty()) return fmt::format("{} {}", parameter.name, fmt::join(parameter.choices, "|"));
  return fmt::format("{}{}{}", parameter.name, parameter.value.empty() ? "" : " ", parameter.value);
}

std::string synopsis(const Command& command, std::string_view path) {
  std::string text{path};
  if (command.run == nullptr) return text + " COMMAND ...";
  for (const Parameter& parameter : command.parameters) {
    if (parameter.required) text += " " + synopsis(parameter);
    if (!parameter.required && parameter.is_positional()) text += " [" + synopsis(parameter) + "]";
  }
  text += " [OPTIONS]";
  if (command.rest.empty()) return text;
  return command.parses_itself ? fmt::format("{} -- {}", text, command.rest)
                               : fmt::format("{} [-- {}]", text, command.rest);
}

void print_help(std::FILE* stream, const Command& command, std::string_view path) {
  constexpr std::size_t kReadableWidth = 100;
  const Terminal terminal = Terminal{stream}.no_wider_than(kReadableWidth);
  terminal.paragraph(command.summary, fmt::format("{}: ", path));
  terminal.blank_line();
  terminal.paragraph(synopsis(command, path), terminal.paint(Style::bold, "Usage: "));
  if (!command.description.empty()) {
    terminal.blank_line();
    terminal.paragraph(command.description);
  }

  std::vector<HelpEntry> commands;
  std::vector<HelpEntry> positionals;
  std::vector<HelpEntry> options;
  commands.reserve(command.subcommands.size());
  for (const Command& subcommand : command.subcommands) {
    commands.push_back({std::string{subcommand.name}, subcommand.summary});
  }
  for (const Parameter& parameter : command.all_parameters()) {
    (parameter.is_positional() ? positionals : options).push_back({synopsis(parameter), parameter.help});
  }
  print_entries(terminal, "Commands:", commands);
  print_entries(terminal, "Arguments:", positionals);
  print_entries(terminal, "Options:", options);

  if (!command.examples.empty()) print_heading(terminal, "Examples:");
  for (const Example& example : command.examples) {
    terminal.line("  {}", terminal.paint(Style::accent, example.line));
    terminal.paragraph(example.purpose, "      ");
  }
  if (!commands.empty()) terminal.line("\n`{} COMMAND --help` tells more.", path);
}

}  // namespace nmt::cli
