#include "stack/linkage.h"

#include "base/sizes.h"
#include "base/system.h"
#include "stack/exports.h"

extern "C" [[gnu::visibility("hidden")]] const Elf64_Ehdr __ehdr_start;

namespace nmt::stack {
namespace {

using Segments = std::span<const Elf64_Phdr>;

int protection_at(Segments segments, std::uint64_t address) noexcept {
  int protection = PROT_READ;
  for (const Elf64_Phdr& segment : segments) {
    const std::uint64_t end = segment.p_vaddr + segment.p_memsz;
    if (address < segment.p_vaddr || address >= end) continue;
    if (segment.p_type == PT_GNU_RELRO && address < round_down(end, sys::page_size())) return PROT_READ;
    if (segment.p_type != PT_LOAD) continue;
    protection |= ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) | ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
  }
  return protection;
}

// The memory lies within one of the module's segments.
template <class T, class Write>
bool while_writable(const link_map& module, Segments segments, std::span<T> memory, Write write) noexcept {
  const auto address = reinterpret_cast<std::uintptr_t>(memory.data());
  const std::uintptr_t start = round_down(address, sys::page_size());
  const std::size_t size = address + memory.size_bytes() - start;
  const int protection = protection_at(segments, address - module.l_addr);
  if (sys::call(SYS_mprotect, start, size, protection | PROT_WRITE) != 0) return false;
  write();
  sys::call(SYS_mprotect, start, size, protection);
  return true;
}

void rebind(const link_map& module, Segments segments, void*& slot, void* target) noexcept {
  if (slot != target) while_writable(module, segments, std::span{&slot, 1}, [&] { slot = target; });
}

// Calls visit(symbol, name, slot) for each word that the loader fills in by name.
template <class Visit>
void for_each_import(const link_map& module, Visit visit) noexcept {
  const auto* const symbols = dynamic_table<const Elf64_Sym>(module, DT_SYMTAB);
  const auto* const names = dynamic_table<const char>(module, DT_STRTAB);
  for (const auto& [table, size] : {std::pair{DT_RELA, DT_RELASZ}, std::pair{DT_JMPREL, DT_PLTRELSZ}}) {
    const std::size_t count = dynamic_value(module, size) / sizeof(Elf64_Rela);
    for (const Elf64_Rela& relocation : std::span{dynamic_table<const Elf64_Rela>(module, table), count}) {
      if (ELF64_R_SYM(relocation.r_info) == 0) continue;
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      visit(symbol, names + symbol.st_name, *reinterpret_cast<void**>(module.l_addr + relocation.r_offset));
    }
  }
}

std::string_view without_calling_strlen(const char* text) noexcept {
  const volatile char* end = text;
  while (*end != '\0') ++end;
  return {text, static_cast<std::size_t>(end - text)};
}

}  // namespace

void bind_own_imports_to_libc() noexcept {
  const link_map& own = own_loader_entry();
  const link_map* const libc = libc_loader_entry();
  if (libc == nullptr) return;
  const Segments segments{
      reinterpret_cast<const Elf64_Phdr*>(reinterpret_cast<std::uintptr_t>(&__ehdr_start) + __ehdr_start.e_phoff),
      __ehdr_start.e_phnum};
  for_each_import(own, [&](const Elf64_Sym& symbol, const char* name, void*& slot) {
    const bool is_in_libc = reinterpret_cast<std::uintptr_t>(slot) >= libc->l_addr && slot < libc->l_ld;
    if (is_in_libc || symbol.st_shndx != SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) return;
    if (void* const real = address_of_export(*libc, without_calling_strlen(name))) rebind(own, segments, slot, real);
  });
}

bool redirect_exports(const link_map& module, const Redirections& redirections) noexcept {
  const Module* const known = module_of(module);
  return known != nullptr && while_writable(module, known->segments, exports_of(*known).symbols, [&] {
           for (const auto& [symbol, target] : redirections) {
             symbol->st_value = reinterpret_cast<std::uintptr_t>(target) - module.l_addr;
           }
         });
}

void redirect_imports(const link_map& exporter, const Redirections& redirections) noexcept {
  const auto* const names = dynamic_table<const char>(exporter, DT_STRTAB);
  for (const link_map* module = _r_debug.r_map; module != nullptr; module = module->l_next) {
    for_each_import(*module, [&](const Elf64_Sym& /*import*/, const char* name, void*& slot) {
      if (reinterpret_cast<std::uintptr_t>(slot) < exporter.l_addr || slot >= exporter.l_ld) return;
      for (const auto& [symbol, target] : redirections) {
        const bool is_bound = reinterpret_cast<std::uintptr_t>(slot) == exporter.l_addr + symbol->st_value &&
                              std::string_view{name} == names + symbol->st_name;
        if (const Module* const known = is_bound ? module_of(*module) : nullptr) {
          rebind(*module, known->segments, slot, target);
        }
      }
    });
  }
}

}  // namespace nmt::stack
