#include "heap/flags/flag_words.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>

#include "heap/input_error.h"
#include "heap/units.h"

namespace nmt::heap {
namespace {

constexpr auto kTakeNextWord = std::to_array<std::string_view>(
    {"-cp", "-classpath", "--class-path", "-p", "--module-path", "--add-opens", "--add-exports", "--add-modules"});

bool is_space(char character) { return std::isspace(static_cast<unsigned char>(character)) != 0; }

// Quotes that open inside a flag keep its spaces. All others only wrap a list, as in JAVA_OPTS="-Xms1g -Xmx1g".
void split_into(std::vector<std::string>& words, std::string_view text) {
  std::string word;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char character = text[at];
    const bool ends_word = at + 1 == text.size() || is_space(text[at + 1]);
    if (character == quote) {
      quote = 0;
    } else if (quote == 0 && (character == '"' || character == '\'')) {
      if (word.starts_with('-') && word.find('=') != std::string::npos && !ends_word) quote = character;
    } else if (quote == 0 && (is_space(character) || (character == '\\' && ends_word))) {
      if (!word.empty()) words.push_back(word);
      word.clear();
    } else if (character == '=' && !word.starts_with('-')) {
      word.clear();
    } else {
      word += character;
    }
  }
  if (!word.empty()) words.push_back(word);
}

bool is_launcher_word(std::string_view word) {
  return word == "java" || word.ends_with("/java") || word == "export" || word == "exec" || word.starts_with('$');
}

// `Xmx2g` and `–Xmx2g` (from a word processor) would otherwise pass for the main class, and end the flags.
bool is_mistyped_flag(std::string_view word) {
  const auto holds = [&](std::string_view part) { return word.find(part) != std::string_view::npos; };
  return holds("XX:") || holds("Xms") || holds("Xmx") || holds("Xmn") || holds("Xss") ||
         std::isdigit(static_cast<unsigned char>(word.front())) != 0;
}

}  // namespace

std::vector<std::string> split_jvm_flags(std::span<const std::string> pasted) {
  std::vector<std::string> words;
  for (const std::string& text : pasted) split_into(words, text);

  std::vector<std::string> flags;
  bool in_program_arguments = false;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (in_program_arguments) {
      if (word.starts_with("-X")) {
        throw InputError(fmt::format("{} comes after the program's name, where java ignores it: move it ahead", word));
      }
    } else if (std::ranges::count(kTakeNextWord, word) != 0) {
      ++at;
    } else if (word.starts_with('-') || word.starts_with('@')) {
      in_program_arguments = word == "-jar";
      if (!in_program_arguments) flags.push_back(word);
    } else if (is_mistyped_flag(word)) {
      throw InputError(fmt::format("{} is not a JVM flag: a flag starts with a plain '-' and has no spaces", word));
    } else {
      in_program_arguments = !is_launcher_word(word);
    }
  }
  return flags;
}

std::string size_flag(std::string_view prefix, std::size_t bytes) {
  if (bytes % kGiB == 0) return fmt::format("{}{}g", prefix, bytes / kGiB);
  if (bytes % kMiB == 0) return fmt::format("{}{}m", prefix, bytes / kMiB);
  if (bytes % kKiB == 0) return fmt::format("{}{}k", prefix, bytes / kKiB);
  return fmt::format("{}{}", prefix, bytes);
}

}  // namespace nmt::heap
