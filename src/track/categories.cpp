#include "track/categories.h"

#include <fnmatch.h>

#include "base/split.h"
#include "options/options.h"
#include "stack/exports.h"
#include "stack/side_stack.h"
#include "stack/symbols.h"
#include "track/arena.h"
#include "track/lifecycle.h"

namespace nmt::track {
namespace {

using record::Category;

// The functions of libc whose result the program owns and has to free.
constexpr std::array<std::string_view, 25> kHandsOut{"strdup",
                                                     "strndup",
                                                     "wcsdup",
                                                     "asprintf",
                                                     "getdelim",
                                                     "getline",
                                                     "realpath",
                                                     "getcwd",
                                                     "get_current_dir_name",
                                                     "scandir",
                                                     "glob",
                                                     "regcomp",
                                                     "getaddrinfo",
                                                     "getifaddrs",
                                                     "tsearch",
                                                     "hcreate",
                                                     "tempnam",
                                                     "backtrace_symbols",
                                                     "obstack",
                                                     "argz_",
                                                     "envz_",
                                                     "wordexp",
                                                     "scanf",
                                                     "memstream",
                                                     "canonicalize_file_name"};

// Where an exported function ends in a jump, as fopen and vasprintf do, only its hidden target is on the stack. That
// lies beside it, so the exported functions on either side answer for hidden code.
bool keeps_its_memory(const stack::Module& libc, std::uint64_t address) noexcept {
  const stack::Exports exports = stack::exports_of(libc);
  const Elf64_Sym* below = nullptr;
  const Elf64_Sym* above = nullptr;
  // The table has no order, so only a test that seldom passes is quick.
  std::uint64_t low = 0;
  std::uint64_t high = UINT64_MAX;
  for (const Elf64_Sym& symbol : exports.symbols) {
    if (std::clamp(address, symbol.st_value, symbol.st_value + symbol.st_size) - low > high - low) continue;
    if (symbol.st_size == 0 || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
    if (symbol.st_value < address && (below == nullptr || symbol.st_value > below->st_value)) below = &symbol;
    if (symbol.st_value + symbol.st_size >= address && (above == nullptr || symbol.st_value < above->st_value)) {
      above = &symbol;
    }
    if (below != nullptr) low = below->st_value;
    if (above != nullptr) high = std::max(above->st_value, address);
  }
  const auto keeps = [&](const Elf64_Sym* function) {
    if (function == nullptr) return false;
    const std::string_view name = exports.names + function->st_name;
    return std::ranges::none_of(kHandsOut, [&](auto part) { return name.find(part) != std::string_view::npos; });
  };
  return keeps(below) && keeps(above);
}

// That search is much of what a short command costs, so only a frame that decides a category gets it, and seldom twice.
bool keeps_its_memory(const stack::Frame& frame) noexcept {
  static std::array<std::uint64_t, 509> answers;  // | module: 16 | address: 47 | answer: 1 |
  const std::uint64_t question = std::uint64_t{frame.module->id} << 47 | frame.address;
  std::uint64_t& slot = answers[question % answers.size()];
  if (const std::uint64_t known = shared::load(slot); known >> 1 == question) return (known & 1) != 0;
  const bool keeps = keeps_its_memory(*frame.module, frame.address);
  shared::store(slot, question << 1 | (keeps ? 1 : 0));
  return keeps;
}

bool matches(std::string_view glob, std::string_view text) noexcept {
  FixedText<1023> pattern;
  stack::FunctionName subject;
  return fnmatch((pattern << glob).c_str(), (subject << text).c_str(), 0) == 0;
}

// Without what the compiler adds to a name, and nobody types.
stack::FunctionName as_written(std::string_view name) noexcept {
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  stack::FunctionName written;
  while (!name.empty()) {
    if (name.starts_with("[abi:")) {
      take_until(name, ']');
    } else if (name.starts_with(kUnnamed)) {
      name.remove_prefix(kUnnamed.size());
    } else {
      written << name.front();
      name.remove_prefix(1);
    }
  }
  return written;
}

// A glob may leave out the parameters, and the return type that a template's name starts with.
bool matches_function(std::string_view glob, std::string_view name) noexcept {
  std::string_view bare = stack::without_parameters(name);
  if (matches(glob, name) || matches(glob, bare)) return true;
  const std::size_t space = bare.rfind(' ', bare.find('<'));
  if (!bare.ends_with('>') || space == std::string_view::npos) return false;
  bare.remove_prefix(space + 1);
  return matches(glob, bare);
}

// Zero stands for no rule.
std::uint8_t mark_of(const options::CategoryRule& rule) noexcept {
  return static_cast<std::uint8_t>(record::index_of(category_named(rule.category).value_or(Category::app)) + 1);
}

std::uint8_t mark_by_rules(stack::Module& module, std::uint64_t address) noexcept {
  std::optional<stack::FunctionName> function;
  for (const options::CategoryRule& rule : settings().rules) {
    const bool by_function = rule.subject == options::CategoryRule::Subject::function;
    if (by_function && !function) stack::append_demangled(function.emplace(), stack::symbol_at(module, address));
    if (by_function ? !function->empty() && (matches_function(rule.glob, function->view()) ||
                                             matches_function(rule.glob, as_written(function->view()).view()))
                    : matches(rule.glob, module.file_name()) || matches(rule.glob, module.path)) {
      return mark_of(rule);
    }
  }
  return 0;
}

std::optional<Category> find_category(std::string_view name) noexcept {
  for (std::uint32_t index = 0; index < shared::load(header().category_count); ++index) {
    if (name_of(static_cast<Category>(index)) == name) return static_cast<Category>(index);
  }
  return std::nullopt;
}

Category add_category(std::string_view name) noexcept {
  const std::uint32_t index = header().category_count;
  std::ranges::copy(name, header().categories[index].name.begin());
  shared::store(header().category_count, index + 1);
  return static_cast<Category>(index);
}

}  // namespace

void start_categories() noexcept {
  for (const std::string_view name : record::kBuiltInCategories) add_category(name);
}

std::optional<Category> category_named(std::string_view name) noexcept {
  if (!options::check_category_name(name).empty()) return std::nullopt;
  std::optional<Category> category = find_category(name);
  if (category) return category;
  stack::on_side_stack([&] {
    category = find_category(name);
    if (!category && header().category_count < record::kMaxCategories) category = add_category(name);
  });
  return category;
}

std::string_view name_of(Category category) noexcept {
  return header().categories[record::index_of(category)].name.data();
}

std::uint8_t mark_frame(stack::Module& module, std::uint64_t address) noexcept {
  return module.role != stack::Role::tracker ? mark_by_rules(module, address) : 0;
}

std::uint8_t mark_function(std::string_view name) noexcept {
  for (const options::CategoryRule& rule : settings().rules) {
    if (rule.subject == options::CategoryRule::Subject::function && matches(rule.glob, name)) return mark_of(rule);
  }
  return 0;
}

std::optional<Category> category_by_rule(const stack::Frame& frame) noexcept {
  return frame.mark != 0 ? std::optional{static_cast<Category>(frame.mark - 1)} : std::nullopt;
}

Category built_in_category(std::span<const stack::Frame> frames) noexcept {
  const auto has_role = [](stack::Role role) {
    return [role](const stack::Frame& frame) { return frame.module != nullptr && frame.module->role == role; };
  };
  const auto past_runtime = std::ranges::find_if_not(frames, is_runtime);
  if (std::any_of(frames.begin(), past_runtime, has_role(stack::Role::loader))) return Category::internal;
  // The last frame of libc is the function that the program called.
  const auto past_libc = std::find_if_not(frames.begin(), past_runtime, has_role(stack::Role::libc));
  const bool kept = past_libc != frames.begin() && past_libc != frames.end() && keeps_its_memory(past_libc[-1]);
  return kept ? Category::internal : Category::app;
}

}  // namespace nmt::track
