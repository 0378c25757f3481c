#include <algorithm>
#include <exception>
#include <span>

#include "cli/help.h"
#include "cli/parse.h"
#include "cli/scan_at_exit.h"
#include "cli/suggest.h"
#include "process/error.h"
#include "record/leak_facts.h"
#include "render/json.h"
#include "render/text.h"

namespace nmt::cli {
namespace {

using Words = std::span<const std::string_view>;

// Words after `--` belong to someone else.
bool has_switch(Words words, std::string_view name) {
  const auto end = std::ranges::find(words, "--");
  return std::find(words.begin(), end, name) != end;
}

[[noreturn]] void refuse_command(const Command& parent, std::string_view path, std::string_view word) {
  std::vector<std::string_view> names(parent.subcommands.size());
  std::ranges::transform(parent.subcommands, names.begin(), &Command::name);
  fail("unknown {} {}{}; see `{} --help`", word.starts_with('-') ? "option" : "command", word,
       did_you_mean(word, names), path);
}

int dispatch(const Command& command, const std::string& path, Words words) {
  const std::string_view first = words.empty() ? "" : words.front();
  if (const auto next = std::ranges::find(command.subcommands, first, &Command::name);
      next != command.subcommands.end()) {
    return dispatch(*next, fmt::format("{} {}", path, first), words.subspan(1));
  }
  if (!command.subcommands.empty() && (first == "help" || (first == "--json" && words.size() > 1))) {
    std::vector<std::string_view> reordered{words.begin() + 1, words.end()};
    reordered.insert(std::ranges::find(reordered, "--"), first == "help" ? "--help" : first);
    if (reordered.front() != "--json") return dispatch(command, path, reordered);
  }
  const Words own = command.parses_itself || command.run == nullptr ? words.first(words.empty() ? 0 : 1) : words;
  if (has_switch(own, "--help") || has_switch(own, "-h")) {
    print_help(stdout, command, path);
    return kOk;
  }
  if (command.run != nullptr) return command.run(parse_arguments(command, path, words));
  if (!words.empty()) refuse_command(command, path, first);
  print_help(stderr, command, path);
  return kCouldNotTell;
}

// A reader that has gone away wants no more, and no complaint either.
void finish_output() {
  if ((std::fflush(stdout) != 0 || std::ferror(stdout) != 0) && errno != EPIPE) {
    fail_with_errno("cannot write to standard output");
  }
}

int run_words(Words words) {
  if (!words.empty() && words.front() == record::kScanAtExit) return scan_at_exit(words.subspan(1));
  try {
    int status = kOk;
    if (!words.empty() && words.front() == "--version") {
      std::puts("nmt " NMT_VERSION);
    } else {
      status = dispatch(root_command(), "nmt", words);
    }
    finish_output();
    return status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "nmt: %s\n", render::printable(error.what()).c_str());
    if (has_switch(words, "--json")) render::print_json_error(error.what());
    return kCouldNotTell;
  }
}

}  // namespace
}  // namespace nmt::cli

int main(int count, char** values) {
  const std::vector<std::string_view> words(values + std::min(count, 1), values + count);
  return nmt::cli::run_words(words);
}
