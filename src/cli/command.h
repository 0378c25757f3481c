// How a command describes itself. Parsing, --help, the man page and completions all work from these descriptions.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nmt::cli {

// Exit statuses. To end with kCouldNotTell, throw: see process/error.h.
inline constexpr int kOk = 0;
inline constexpr int kFinding = 1;
inline constexpr int kCouldNotTell = 2;

// What a shell should offer for a value.
enum class Completion { nothing, file, pid, target, category };

struct Parameter {
  std::string_view name;   // "--top", "-o", or in capitals for a positional one: "TARGET"
  std::string_view value;  // what an option takes, as in "N"; empty for a switch and for a positional one
  std::string_view help;
  std::vector<std::string_view> choices;
  bool required = false;
  bool repeatable = false;
  Completion completion = Completion::nothing;

  bool is_positional() const { return !name.starts_with('-'); }
};

struct Example {
  std::string_view line;
  std::string_view purpose;
};

// What was given, by the parameters' names.
struct Arguments {
  std::map<std::string_view, std::vector<std::string>> given;
  std::vector<std::string> rest;  // see Command::rest

  bool has(std::string_view name) const { return given.contains(name); }
  bool json() const { return has("--json"); }
  std::vector<std::string> all(std::string_view name) const;
  std::optional<std::string> find(std::string_view name) const;
  // For a required parameter.
  const std::string& text(std::string_view name) const { return given.at(name).back(); }
  // These fail with a message that names the parameter.
  std::optional<std::uint64_t> number(std::string_view name) const;
  std::optional<std::uint64_t> size(std::string_view name) const;
  std::optional<double> seconds(std::string_view name) const;
};

struct Command {
  std::string_view name;
  std::string_view summary;           // one line, in lower case, for the list of commands
  std::string_view description;       // sentences; a newline starts a new line
  std::vector<Parameter> parameters;  // every command also gets --json and --help
  std::string_view rest;              // if it takes words after `--`, their name: "FLAGS..."
  std::vector<Example> examples;
  std::vector<Command> subcommands;
  int (*run)(const Arguments&) = nullptr;  // none for a command that only has subcommands
  bool parses_itself = false;              // all of its words arrive as `rest`

  // With --json.
  std::vector<Parameter> all_parameters() const;
};

// The required TARGET of most commands.
Parameter target_parameter();

// `nmt` itself; the commands are its subcommands.
Command root_command();

}  // namespace nmt::cli
