#include "cli/jvm_arguments.h"

#include <array>

#include "heap/flags/flag_words.h"
#include "heap/input_error.h"
#include "heap/units.h"
#include "process/error.h"
#include "process/files.h"

namespace nmt::cli {
namespace {

constexpr std::size_t kLargestFlagFile = heap::kMiB;

std::optional<std::string> file_named_by(std::string_view flag) {
  for (const std::string_view start : {"@", "-XX:VMOptionsFile="}) {
    if (flag.starts_with(start)) return std::string{flag.substr(start.size())};
  }
  return std::nullopt;
}

std::vector<std::string> flags_in_file(const std::string& path) {
  try {
    std::vector<std::string> flags = heap::split_jvm_flags(std::array{process::read_file(path, kLargestFlagFile)});
    for (const std::string& flag : flags) {
      if (file_named_by(flag)) fail("{}: a file of flags cannot name another, as {} does", path, flag);
    }
    return flags;
  } catch (const heap::InputError& error) {
    fail("{}: {}", path, error.what());
  }
}

}  // namespace

std::vector<std::string> given_jvm_flags(const Arguments& arguments) {
  std::vector<std::string> flags;
  for (const std::string& flag : heap::split_jvm_flags(arguments.rest)) {
    const auto path = file_named_by(flag);
    for (const std::string& each : path ? flags_in_file(*path) : std::vector{flag}) flags.push_back(each);
  }
  return flags;
}

}  // namespace nmt::cli
