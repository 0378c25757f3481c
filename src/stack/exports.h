// A loaded module's dynamic symbols, from its memory. dlsym and dladdr would take the loader's lock.
#pragma once

#include <span>

#include "stack/modules.h"

namespace nmt::stack {

struct Exports {
  std::span<Elf64_Sym> symbols;
  const char* names;
};

// Empty for a module without a GNU hash table.
Exports exports_of(const Module& module) noexcept;

}  // namespace nmt::stack
