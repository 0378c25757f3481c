#include "heap/flags/flag_words.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>
#include <utility>

#include "heap/input_error.h"
#include "heap/saved_text.h"
#include "heap/units.h"

namespace nmt::heap {
namespace {

constexpr auto kTakeNextWord =
    std::to_array<std::string_view>({"-cp", "-classpath", "--class-path", "-p", "--module-path", "--add-opens",
                                     "--add-exports", "--add-modules", "--add-reads", "--patch-module",
                                     "--upgrade-module-path", "--limit-modules", "--enable-native-access", "--source"});

// What stands before the flags in a shell script or a Dockerfile.
constexpr auto kLauncherWords = std::to_array<std::string_view>({"java", "export", "exec", "ENV", "CMD", "ENTRYPOINT"});

bool is_space(char character) { return std::isspace(static_cast<unsigned char>(character)) != 0; }

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

// By the time that we see -XX:OnError="kill -9 %p", the shell has taken its quotes, and a file of flags needs none.
bool is_one_flag(std::string_view line) {
  const auto holds = [&](std::string_view part) { return line.contains(part); };
  return starts_with_any(line, {"@", "-D", "-XX:On", "-XX:VMOptionsFile=", "-XX:HeapDumpPath=", "-XX:ErrorFile=",
                                "-Xloggc:", "-Xlog:", "-javaagent:"}) &&
         std::ranges::none_of(std::array{" -X", " -D", " -jar ", " @", " #", " \\", "\t", "\"", "'"}, holds);
}

// Quotes that open inside a flag keep its spaces. All others only wrap a list, as in JAVA_OPTS="-Xms1g -Xmx1g", or its
// items, as in ["java", "-Xmx1g"].
void split_line(std::vector<std::string>& words, std::string_view line) {
  std::string word;
  char quote = 0;
  const auto end_word = [&] {
    if (!word.empty()) words.push_back(std::exchange(word, {}));
  };
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char character = line[at];
    if (character == '#' && word.empty()) break;
    const bool is_last = at + 1 == line.size() || is_space(line[at + 1]);
    if (quote != 0) {
      if (character == quote) quote = 0;
      if (quote != 0) word += character;
    } else if (character == '"' || character == '\'') {
      const bool ends_item = is_last || line[at + 1] == ',' || line[at + 1] == ']';
      if (ends_item) end_word();
      if (word.starts_with('-') && word.contains('=')) quote = character;
    } else if (is_space(character) || (character == '\\' && is_last)) {
      end_word();
    } else if (character == '=' && !word.starts_with('-')) {
      word.clear();
    } else if (!word.empty() || !std::string_view{"[,]"}.contains(character)) {
      word += character;
    }
  }
  end_word();
}

std::vector<std::string> words_in(std::span<const std::string> pasted) {
  std::vector<std::string> words;
  for (const std::string& text : pasted) {
    for (std::string line : plain_lines(text)) {
      line.erase(line.find_last_not_of(" \t") + 1).erase(0, line.find_first_not_of(" \t"));
      is_one_flag(line) ? words.push_back(line) : split_line(words, line);
    }
  }
  return words;
}

bool is_launcher_word(std::string_view word) {
  return std::ranges::contains(kLauncherWords, word) || word.ends_with("/java") || word.starts_with('$') ||
         word.ends_with("_OPTS") || word.ends_with("_OPTIONS") || word.ends_with(':');
}

bool names_program(std::string_view word) {
  return word == "-jar" || word == "-m" || word == "--module" || word.starts_with("--module=");
}

// The words before `java`, which may be a command that runs it, such as `sh -c` or `sudo -u app`.
std::size_t count_before_java(const std::vector<std::string>& words) {
  for (std::size_t at = 0; at < words.size() && words[at] != "-jar"; ++at) {
    if (words[at] == "java" || words[at].ends_with("bin/java")) return at;
  }
  return 0;
}

// The launcher turns -mx1g into -Xmx1g.
std::string in_usual_spelling(const std::string& flag) {
  return starts_with_any(flag, {"-mx", "-ms", "-ss"}) ? "-X" + flag.substr(1) : flag;
}

// `Xmx2g` and `–Xmx2g` (from a word processor) would otherwise pass for the main class, and end the flags.
bool is_mistyped_flag(std::string_view word) {
  const auto holds = [&](std::string_view part) { return word.contains(part); };
  return std::ranges::any_of(std::array{"XX:", "Xms", "Xmx", "Xmn", "Xss"}, holds) ||
         std::isdigit(static_cast<unsigned char>(word.front())) != 0;
}

}  // namespace

std::vector<std::string> split_jvm_flags(std::span<const std::string> pasted) {
  const std::vector<std::string> words = words_in(pasted);
  std::vector<std::string> flags;
  std::string_view program;  // `-jar` or the main class
  const std::size_t before_java = count_before_java(words);
  bool is_wrapped = false;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    is_wrapped = at < before_java && (is_wrapped || !(starts_with_any(word, {"-", "@"}) || is_launcher_word(word)));
    // Of another command's words, only those that it passes on in a variable are java's.
    if (is_wrapped && !starts_with_any(word, {"-X", "-D"})) continue;
    if (!program.empty()) {
      if (word.starts_with("-X")) {
        throw InputError(fmt::format(
            "{:.80} comes after `{:.40}`, which names the program, and java ignores it there: move it ahead", word,
            program));
      }
    } else if (std::ranges::contains(kTakeNextWord, word)) {
      ++at;
    } else if (!names_program(word) && starts_with_any(word, {"-", "@"})) {
      if (word != "-") flags.push_back(in_usual_spelling(word));  // that one starts an item in YAML
    } else if (is_mistyped_flag(word)) {
      throw InputError(fmt::format("{:.80} is not a JVM flag: a flag starts with a plain '-' and has no spaces", word));
    } else if (!is_launcher_word(word)) {
      program = word;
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
