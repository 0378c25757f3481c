// The only file that includes CLI11, which is slow to compile.
#include "cli/parse.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "cli/suggest.h"
#include "process/error.h"

namespace nmt::cli {
namespace {

// CLI11 takes fewer names for positional parameters than help texts need, as in CATEGORY=SIZE.
std::string key_of(const Parameter& parameter) {
  return std::string{parameter.name.substr(0, parameter.name.find_first_of("=[|"))};
}

void declare(CLI::App& app, const Parameter& parameter) {
  const std::string name = parameter.name == "-o" ? "-o,--output" : key_of(parameter);
  if (!parameter.is_positional() && parameter.value.empty()) {
    app.add_flag(name)->disable_flag_override();
  } else if (parameter.is_positional() && parameter.repeatable) {
    app.add_option(name)->expected(1, -1)->allow_extra_args();
  } else {
    app.add_option(name)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
}

void refuse_stray_word(const std::string& word, const std::vector<Parameter>& parameters, std::string_view path) {
  if (!word.starts_with('-')) fail("unexpected argument {}; see `{} --help`", word, path);
  const std::string name = word.substr(0, word.find('='));
  std::vector<std::string_view> names(parameters.size());
  std::ranges::transform(parameters, names.begin(), &Parameter::name);
  fail("unknown option {}{}; see `{} --help`", name, did_you_mean(name, names), path);
}

void check_choice(const Parameter& parameter, const std::string& value) {
  if (parameter.choices.empty() || std::ranges::count(parameter.choices, value) != 0) return;
  fail("{} {}: the choices are {}{}", parameter.name, value, fmt::join(parameter.choices, ", "),
       did_you_mean(value, parameter.choices));
}

}  // namespace

Arguments parse_arguments(const Command& command, std::string_view path, std::span<const std::string_view> words) {
  Arguments arguments;
  if (command.parses_itself) return {.rest = {words.begin(), words.end()}};
  const auto end = command.rest.empty() ? words.end() : std::ranges::find(words, "--");
  if (end != words.end()) arguments.rest.assign(end + 1, words.end());

  const std::vector<Parameter> parameters = command.all_parameters();
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  for (const Parameter& parameter : parameters) declare(app, parameter);
  try {
    app.parse(std::vector<std::string>(std::make_reverse_iterator(end), words.rend()));
  } catch (const CLI::ParseError& error) {
    fail("{}; see `{} --help`", error.what(), path);
  }
  for (const std::string& word : app.remaining()) {
    if (word != "--") refuse_stray_word(word, parameters, path);
  }

  for (const Parameter& parameter : parameters) {
    const std::vector<std::string>& values = app.get_option(key_of(parameter))->results();
    if (values.empty() && parameter.required) {
      fail("{} is missing: {}; see `{} --help`", parameter.name, parameter.help, path);
    }
    for (const std::string& value : values) check_choice(parameter, value);
    if (!values.empty()) arguments.given[parameter.name] = values;
  }
  return arguments;
}

}  // namespace nmt::cli
