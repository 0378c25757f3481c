// A loaded module's dynamic symbols, from its memory. dlsym and dladdr would take the loader's lock, and may allocate.
#pragma once

#include <span>
#include <string_view>

#include "stack/modules.h"

namespace nmt::stack {

// Zero if the module's dynamic section has no such entry.
std::uint64_t dynamic_value(const link_map& module, Elf64_Sxword tag) noexcept;

template <class T>
T* dynamic_table(const link_map& module, Elf64_Sxword tag) noexcept {
  // The loader makes only some of these absolute, and only where the section is writable.
  const std::uintptr_t value = dynamic_value(module, tag);
  return reinterpret_cast<T*>(value == 0 || value >= module.l_addr ? value : value + module.l_addr);
}

struct Exports {
  std::span<Elf64_Sym> symbols;
  const char* names;
};

// None of these find anything in a module without a GNU hash table.
Exports exports_of(const Module& module) noexcept;

// The default version of a symbol that the module defines, or null.
Elf64_Sym* find_export(const link_map& module, std::string_view name) noexcept;
void* address_of_export(const link_map& module, std::string_view name) noexcept;

// The first module to define a name, in the loader's order from `first` up to libc, or null. Those modules were all
// loaded with the program, so they never go.
const link_map* first_to_export(const link_map* first, std::string_view name) noexcept;

const link_map& own_loader_entry() noexcept;
const link_map* libc_loader_entry() noexcept;

inline Module* module_of(const link_map& entry) noexcept {
  return module_at(reinterpret_cast<std::uintptr_t>(entry.l_ld));
}

// What the name would mean without this library, if the program does not define it.
void* next_export(std::string_view name) noexcept;

}  // namespace nmt::stack
