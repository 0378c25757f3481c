#include "symbols/names.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace nmt::symbols {
namespace {

// The length of the name of an operator at the start of `text`, whose brackets open nothing; or 0.
std::size_t operator_length(std::string_view text) {
  constexpr std::string_view kOperator = "operator";
  if (!text.starts_with(kOperator)) return 0;
  if (text.substr(kOperator.size()).starts_with("()")) return kOperator.size() + 2;
  if (text.substr(kOperator.size()).starts_with(' ')) return kOperator.size() + 1;
  // A later `<` opens template arguments, as in operator=<T>.
  return std::min(text.find_first_not_of(">=-*", text.find_first_not_of('<', kOperator.size())), text.size());
}

}  // namespace

std::string readable_name(std::string_view symbol) {
  for (const char* suffix : {"@", ".cold", ".constprop.", ".isra.", ".part.", ".lto_priv.", ".llvm.", ".localalias"}) {
    symbol = symbol.substr(0, symbol.find(suffix, 1));
  }
  std::string name{symbol};
  // Without this test, a C function named `f` would read as `float`.
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> demangled{abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                         std::free};
  return demangled ? demangled.get() : name;
}

std::string short_name(std::string_view function) {
  if (function.find_first_of("(<") == std::string_view::npos || function.ends_with("init>"))
    return std::string{function};
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string name;
  int depth = 0;
  for (std::string_view rest = function; !rest.empty();) {
    const char next = rest.front();
    std::size_t length = operator_length(rest);
    if (length != 0) {
      if (depth == 0) name += rest.substr(0, length);
    } else if (rest.starts_with(kAnonymous)) {
      length = kAnonymous.size();
    } else if (next == '<' || next == '(') {
      if (depth++ == 0 && next == '<') name += "<>";
    } else if ((next == '>' || next == ')') && depth > 0) {
      --depth;
    } else if (depth == 0 && next == ' ') {
      // A qualifier follows the parameters; anything else follows a return type.
      const bool qualifies = rest.starts_with(" const") || rest.starts_with(" &") || rest.starts_with(" [");
      const bool has_parameters = function.substr(0, function.size() - rest.size()).ends_with(')');
      if (qualifies) length = std::min(rest.find_first_of(has_parameters ? ":" : " :", 1), rest.size());
      if (!qualifies && !name.ends_with('<')) name.clear();
    } else if (depth == 0) {
      name += next;
    }
    rest.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return name.empty() ? std::string{function} : name;
}

}  // namespace nmt::symbols
