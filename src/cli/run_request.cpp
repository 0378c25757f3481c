#include "cli/run_request.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "analysis/record_io/record_file.h"
#include "analysis/scan/suppressions.h"
#include "base/environment.h"
#include "base/split.h"
#include "cli/suggest.h"
#include "options/options.h"
#include "process/error.h"
#include "process/files.h"
#include "render/text.h"

namespace nmt::cli {
namespace {

constexpr std::string_view kLibraryName = "libnmt.so";

std::string find_library() {
  const std::string executable = process::real_path("/proc/self/exe").value_or(program_invocation_name);
  std::string path = fmt::format("{}/lib/{}", process::directory_of(process::directory_of(executable)), kLibraryName);
  if (access(path.c_str(), R_OK) != 0) fail_with_errno("cannot preload {}", path);
  if (path.find(':') != std::string::npos) fail("cannot preload {}: the loader takes no colon in a path", path);
  return path;
}

// Under another tracker, NMT_OPTIONS are that one's, and its -o is not ours.
bool is_under_tracker() { return environment_variable("LD_PRELOAD").find(kLibraryName) != std::string_view::npos; }

std::string prepended(std::string_view entry, const char* variable) {
  const std::string_view rest = environment_variable(variable);
  return fmt::format("{}{}{}", entry, rest.empty() ? "" : ":", rest);
}

// Descendants start in other directories.
std::string absolute_option(std::string_view name, std::string_view path) {
  if (path.empty() || path.starts_with('/')) return {};
  const std::optional<std::string> here = process::real_path(".");
  if (!here || here->find("%p") != std::string::npos) return {};
  return fmt::format(" {} {}", name, render::shell_word(fmt::format("{}/{}", *here, path)));
}

[[noreturn]] void refuse_option(std::string_view message, std::string_view word) {
  std::vector<std::string_view> names;
  for (const options::Option& option : options::all()) names.push_back(option.name);
  const std::string_view name = take_until(word, '=');
  if (std::ranges::count(names, name) != 0) fail("{}", message);
  fail("{}{}; see `nmt run --help`", message, did_you_mean(name, names));
}

}  // namespace

RunRequest::RunRequest(const std::vector<std::string>& words) {
  if (!is_under_tracker()) option_text_ = inherited_options_ = environment_variable(options::kOptionsVariable);
  if (const options::Error error = options::parse_text(inherited_options_, settings_); !error.empty()) {
    fail("{}: {}", options::kOptionsVariable, error.view());
  }
  parse(words);
  if (wants_help_) return;
  if (command_.empty()) fail("there is no command to run, as in `nmt run -- python3 app.py`; see `nmt run --help`");
  check_categories();
  check_output();
  check_suppressions();
  option_text_ += absolute_option("-o", settings_.output) + absolute_option("--suppressions", settings_.suppressions);
}

// The shared parser gets one option at a time, so that the switches of the command itself can stand among them.
void RunRequest::parse(const std::vector<std::string>& words) {
  const std::vector<std::string_view> views{words.begin(), words.end()};
  std::span<const std::string_view> rest{views};
  while (!rest.empty() && rest.front().starts_with('-') && rest.front() != "--") {
    const std::string_view word = rest.front();
    const auto known = std::ranges::find(options::all(), word, &options::Option::name);
    const bool value_follows = known != options::all().end() && !known->value.empty() && rest.size() > 1;
    std::span<const std::string_view> option = rest.first(value_follows ? 2 : 1);
    rest = rest.subspan(option.size());
    if (word == "--json") {
      json_ = true;
    } else if (word == "--help" || word == "-h") {
      wants_help_ = true;
    } else {
      for (const std::string_view part : option) option_text_ += " " + render::shell_word(part);
      if (const options::Error error = options::parse(option, settings_); !error.empty())
        refuse_option(error.view(), word);
    }
  }
  if (!rest.empty() && rest.front() == "--") rest = rest.subspan(1);
  command_.assign(rest.begin(), rest.end());
}

std::vector<std::string_view> RunRequest::declared_categories() const {
  std::vector<std::string_view> names{record::kBuiltInCategories.begin(), record::kBuiltInCategories.end()};
  names.push_back(options::kTotal);
  for (const options::CategoryRule& rule : settings_.rules) names.push_back(rule.category);
  return names;
}

std::vector<std::string_view> RunRequest::undeclared_categories() const {
  const std::vector<std::string_view> declared = declared_categories();
  std::vector<std::string_view> names;
  for (const options::Limit& limit : settings_.limits) {
    if (std::ranges::count(declared, limit.category) == 0) names.push_back(limit.category);
  }
  return names;
}

void RunRequest::check_categories() const {
  for (const std::string_view name : undeclared_categories()) {
    if (const std::optional<std::string_view> meant = closest(name, declared_categories())) {
      fail(
          "--limit: there is no category {0} (did you mean {1}?). If the program names one so through the C API, "
          "declare it with --category {0}=library:none",
          name, *meant);
    }
  }
}

void RunRequest::check_output() const {
  const std::string path{settings_.output};
  if (path.empty()) return;
  const std::string directory = process::directory_of(path);
  if (access((directory + "/").c_str(), W_OK | X_OK) != 0)
    fail_with_errno("-o {}: cannot write in {}", path, directory);
  switch (analysis::occupant_of(path)) {
    case analysis::Occupant::other: fail("-o {}: that file exists and is not a record, so it is left alone", path);
    case analysis::Occupant::live_record:
      fail("-o {}: a running process keeps its record there; %p gives each its own", path);
    case analysis::Occupant::record:
      if (analysis::occupant_of(path + ".old") != analysis::Occupant::other) return;
      fail("-o {0}: the older record would move to {0}.old, which exists and is not a record", path);
    case analysis::Occupant::nothing: return;
  }
}

void RunRequest::check_suppressions() const {
  const std::string path{settings_.suppressions};
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode)) {
    fail("--suppressions {}: each process reads it as it exits, so it cannot be a pipe", path);
  }
  try {
    analysis::Suppressions::read(path);
  } catch (const Error& error) {
    fail("--suppressions: {}", error.what());
  }
}

std::vector<std::string> RunRequest::environment() const {
  const std::string library = find_library();
  std::map<std::string_view, std::string> ours{{"LD_PRELOAD", prepended(library, "LD_PRELOAD")},
                                               {options::kOptionsVariable, option_text_},
                                               {options::kSupervisorVariable, std::to_string(getpid())}};
  // LD_PRELOAD is split at spaces too, and the search path is not.
  if (library.find(' ') != std::string::npos) {
    ours["LD_PRELOAD"] = prepended(kLibraryName, "LD_PRELOAD");
    ours["LD_LIBRARY_PATH"] = prepended(process::directory_of(library), "LD_LIBRARY_PATH");
  }
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    std::string_view text = *entry;
    const std::string_view name = take_until(text, '=');
    if (!ours.contains(name) && name != options::kOwnerVariable) variables.emplace_back(*entry);
  }
  for (const auto& [name, value] : ours) variables.push_back(fmt::format("{}={}", name, value));
  if (!environment_variable("LD_AUDIT").empty()) variables.emplace_back(options::kTlsReserveEntry);
  return variables;
}

}  // namespace nmt::cli
