#include "symbols/names.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace nmt::symbols {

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

}  // namespace nmt::symbols
