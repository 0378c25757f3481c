#include "cli/command.h"

#include <charconv>

#include "base/sizes.h"
#include "process/error.h"

namespace nmt::cli {
namespace {

template <class Number>
std::optional<Number> whole_text_as(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

template <class Parse>
auto convert_argument(const Arguments& arguments, std::string_view name, Parse parse, std::string_view expected) {
  const std::optional<std::string> text = arguments.find(name);
  const auto value = text ? parse(*text) : std::nullopt;
  if (text && !value) fail("{} {}: expected {}", name, *text, expected);
  return value;
}

}  // namespace

std::vector<std::string> Arguments::all(std::string_view name) const {
  return has(name) ? given.at(name) : std::vector<std::string>{};
}

std::optional<std::string> Arguments::find(std::string_view name) const {
  return has(name) ? std::optional{text(name)} : std::nullopt;
}

std::optional<std::uint64_t> Arguments::number(std::string_view name) const {
  return convert_argument(*this, name, whole_text_as<std::uint64_t>, "a whole number");
}

std::optional<std::uint64_t> Arguments::size(std::string_view name) const {
  return convert_argument(*this, name, parse_size, "bytes, or a number with k, m, g or t");
}

std::optional<double> Arguments::seconds(std::string_view name) const {
  const auto parse = [](std::string_view text) {
    const std::optional<double> value = whole_text_as<double>(text);
    return value && *value > 0 && *value < 1e9 ? value : std::nullopt;
  };
  return convert_argument(*this, name, parse, "a number of seconds above 0");
}

std::vector<Parameter> Command::all_parameters() const {
  std::vector<Parameter> all = parameters;
  if (run != nullptr) all.push_back({.name = "--json", .help = "answer in JSON"});
  return all;
}

Parameter target_parameter() {
  return {.name = "TARGET",
          .help = "the pid of a tracked process, running or killed, or a record file",
          .required = true,
          .completion = Completion::target};
}

}  // namespace nmt::cli
