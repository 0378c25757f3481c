#include "heap/script/script.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <span>

#include "base/sizes.h"
#include "heap/input_error.h"
#include "heap/saved_text.h"

namespace nmt::heap {
namespace {

constexpr std::uint64_t kLongestArray = INT32_MAX - 2;
constexpr std::uint64_t kMostSlots = std::uint64_t{1} << 27;
constexpr std::uint64_t kMostFields = 65535;
constexpr std::uint64_t kDeepestTree = 40;

// The usage is also the grammar: CLASS and POOL are names, and any other word in capitals is an amount.
struct Form {
  std::string_view usage;
  Verb verb;
  std::uint64_t most = kLongestArray;

  std::string_view name() const { return usage.substr(0, usage.find(' ')); }
};

constexpr auto kForms = std::to_array<Form>({
    {"new SIZE [into POOL]", Verb::bytes},
    {"object CLASS [into POOL]", Verb::object},
    {"array LENGTH [into POOL]", Verb::array},
    {"chain LENGTH CLASS [into POOL]", Verb::chain},
    {"tree DEPTH CLASS [into POOL]", Verb::tree, kDeepestTree},
    {"link POOL to POOL", Verb::link},
    {"direct SIZE [into POOL]", Verb::direct, INT32_MAX},
    {"loader CLASSES [into POOL]", Verb::loader},
    {"instance POOL [into POOL]", Verb::instance},
    {"mirror POOL [into POOL]", Verb::mirror},
    {"intern [into POOL]", Verb::intern_next},
    {"intern NUMBER [into POOL]", Verb::intern},
    {"literal NUMBER [into POOL]", Verb::literal},
    {"reflect METHOD", Verb::reflect},
    {"unsafe SIZE", Verb::unsafe, INT64_MAX},
    {"free BLOCKS", Verb::free},
    {"thread", Verb::thread},
    {"join THREADS", Verb::join},
    {"recurse DEPTH", Verb::recurse},
    {"recurse DEPTH holding SIZE", Verb::recurse},
    {"clear POOL", Verb::clear},
    {"drop COUNT from POOL", Verb::drop},
    {"gc", Verb::gc},
    {"sleep MS", Verb::sleep},
    {"repeat TIMES", Verb::repeat, INT64_MAX},
    {"end", Verb::end},
});

constexpr auto kFieldTypes = std::to_array<std::pair<std::string_view, FieldType>>({
    {"ref", FieldType::reference},
    {"boolean", FieldType::boolean},
    {"byte", FieldType::int8},
    {"char", FieldType::character},
    {"short", FieldType::int16},
    {"int", FieldType::int32},
    {"float", FieldType::float32},
    {"long", FieldType::int64},
    {"double", FieldType::float64},
});

using Words = std::vector<std::string_view>;

Words words_of(std::string_view line) {
  Words words;
  constexpr std::string_view kSpaces = " \t\v\f";
  for (std::size_t start = 0; (start = line.find_first_not_of(kSpaces, start)) != std::string_view::npos;) {
    start += words.emplace_back(line.substr(start, line.find_first_of(kSpaces, start) - start)).size();
  }
  return words;
}

std::string lower_case(std::string_view word) {
  std::string text{word};
  for (char& character : text) character = static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
  return text;
}

std::uint64_t count_of(std::string_view word, std::uint64_t most) {
  const auto number = parse_size(word);
  if (!number) throw InputError(fmt::format("`{:.40}` is not a number or a size, such as 100, 4k or 2m", word));
  if (*number > most) throw InputError(fmt::format("{} is too large: the most is {}", word, most));
  return *number;
}

Amount amount_of(std::string_view word, std::uint64_t most) {
  const std::size_t dots = word.find("..");
  if (dots == std::string_view::npos) return {count_of(word, most), count_of(word, most)};
  const Amount range{count_of(word.substr(0, dots), most), count_of(word.substr(dots + 2), most)};
  if (range.least > range.most) throw InputError(fmt::format("the range {} runs backwards", word));
  return range;
}

// The form's words, with or without its optional ending, if these are as many and have its keywords.
std::optional<Words> pattern_for(const Form& form, const Words& words) {
  Words pattern = words_of(form.usage.substr(0, form.usage.find('[')));
  if (form.usage.ends_with(']') && words.size() > pattern.size()) pattern.insert(pattern.end(), {"into", "POOL"});
  const auto fits = [](std::string_view wanted, std::string_view word) {
    return std::isupper(wanted.front()) != 0 || wanted == lower_case(word);
  };
  return std::ranges::equal(pattern, words, fits) ? std::optional{pattern} : std::nullopt;
}

// Names as declared; failing that, in any letter case.
class Names {
 public:
  explicit Names(std::string_view kind) : kind_(kind) {}

  void declare(std::string_view name) {
    const auto place = static_cast<std::uint32_t>(exact_.size());
    if (!exact_.emplace(name, place).second)
      throw InputError(fmt::format("there is a {} `{:.40}` already", kind_, name));
    folded_.emplace(lower_case(name), place);
  }
  std::uint32_t find(std::string_view name) const {
    if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
    if (const auto found = folded_.find(lower_case(name)); found != folded_.end()) return found->second;
    throw InputError(fmt::format("no {} `{:.40}` is declared above this line", kind_, name));
  }

 private:
  std::string_view kind_;
  std::map<std::string_view, std::uint32_t> exact_;
  std::map<std::string, std::uint32_t> folded_;
};

class Parser {
 public:
  void add_line(const Words& words, std::uint32_t line) {
    const std::string verb = lower_case(words.front());
    if (verb == "pool" || verb == "list") return declare_pool(words, verb == "list");
    if (verb == "class") return declare_class(words);
    std::vector<std::string_view> usages;
    for (const Form& form : kForms) {
      if (form.name() != verb) continue;
      if (const auto pattern = pattern_for(form, words)) return add(read_statement(form, *pattern, words), line);
      usages.push_back(form.usage);
    }
    if (!usages.empty()) throw InputError(fmt::format("write `{}`", fmt::join(usages, "` or `")));
    throw InputError(fmt::format("`{:.40}` is not a statement; a comment starts with #", words.front()));
  }

  std::optional<std::uint32_t> line_of_open_loop() const {
    return open_loops_.empty() ? std::nullopt : std::optional{script_.statements[open_loops_.back()].line};
  }
  Script take() { return std::move(script_); }

 private:
  void declare_pool(const Words& words, bool is_list) {
    const bool is_jni = !is_list && words.size() == 4 && lower_case(words[3]) == "jni";
    if (words.size() != (is_list ? 2 : is_jni ? 4 : 3)) {
      throw InputError(is_list ? "write `list NAME`" : "write `pool NAME SLOTS [jni]`");
    }
    const std::uint64_t slots = is_list ? 1 : count_of(words[2], kMostSlots);
    if (slots == 0) throw InputError("a pool needs at least one slot");
    slots_ += slots;
    if (slots_ > kMostSlots) throw InputError(fmt::format("the pools may have {} slots in all", kMostSlots));
    pools_.declare(words[1]);
    script_.pools.push_back({is_list ? PoolKind::list : is_jni ? PoolKind::jni : PoolKind::statics, slots});
  }

  void declare_class(const Words& words) {
    if (words.size() < 2) throw InputError("write `class NAME TYPE...`");
    if (words.size() - 2 > kMostFields) throw InputError(fmt::format("a class may have {} fields", kMostFields));
    classes_.declare(words[1]);
    ClassDeclaration& declaration = script_.classes.emplace_back(ClassDeclaration{std::string{words[1]}});
    for (const std::string_view word : std::span{words}.subspan(2)) {
      const auto* const type =
          std::ranges::find(kFieldTypes, lower_case(word), [](const auto& entry) { return entry.first; });
      if (type == kFieldTypes.end())
        throw InputError(fmt::format("`{:.40}` is neither `ref` nor a primitive type", word));
      declaration.fields.push_back({fmt::format("field{}", declaration.fields.size()), type->second});
    }
  }

  Statement read_statement(const Form& form, const Words& pattern, const Words& words) const {
    Statement statement{.verb = form.verb};
    for (std::size_t at = 1; at < words.size(); ++at) {
      if (pattern[at] == "CLASS") {
        statement.klass = classes_.find(words[at]);
      } else if (pattern[at] == "POOL" && at == 1) {
        statement.pool = pools_.find(words[at]);
      } else if (pattern[at] == "POOL") {
        statement.into = pools_.find(words[at]);
      } else if (std::isupper(pattern[at].front()) != 0) {
        (at == 1 ? statement.amount : statement.holding.emplace()) = amount_of(words[at], form.most);
      }
    }
    if (form.verb == Verb::chain || form.verb == Verb::tree) {
      const ClassDeclaration& klass = script_.classes[statement.klass];
      if (!std::ranges::contains(klass.fields, FieldType::reference, &Field::type)) {
        throw InputError(
            fmt::format("a {} needs a class with a `ref` field, and {:.40} has none", form.name(), klass.name));
      }
    }
    return statement;
  }

  void add(Statement statement, std::uint32_t line) {
    std::vector<Statement>& statements = script_.statements;
    const auto place = static_cast<std::uint32_t>(statements.size());
    statement.line = line;
    if (statement.verb == Verb::repeat) {
      if (statement.amount.least != statement.amount.most) throw InputError("`repeat` takes one number, not a range");
      open_loops_.push_back(place);
    } else if (statement.verb == Verb::end) {
      if (open_loops_.empty()) throw InputError("this `end` has no `repeat`");
      statement.partner = open_loops_.back();
      open_loops_.pop_back();
      if (statement.partner + 1 == place || statements[statement.partner].amount.least == 0) {
        return statements.resize(statement.partner);
      }
      statements[statement.partner].partner = place;
    }
    statements.push_back(statement);
  }

  Script script_;
  Names pools_{"pool"};
  Names classes_{"class"};
  std::uint64_t slots_ = 0;
  std::vector<std::uint32_t> open_loops_;
};

}  // namespace

Script parse_script(std::string_view saved, std::string_view name) {
  Parser parser;
  std::uint32_t number = 0;
  for (const std::string_view line : plain_lines(saved)) {
    ++number;
    try {
      if (const Words words = words_of(line.substr(0, line.find('#'))); !words.empty()) parser.add_line(words, number);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", name, number, error.what()));
    }
  }
  if (const auto line = parser.line_of_open_loop()) {
    throw InputError(fmt::format("{}:{}: this `repeat` has no `end`", name, *line));
  }
  return parser.take();
}

}  // namespace nmt::heap
