#include "stack/exports.h"

#include <algorithm>

namespace nmt::stack {
namespace {

constexpr Elf64_Versym kOlderVersion = 0x8000;
constexpr std::string_view kOnlyInLibc = "gnu_get_libc_version";
// Before 2.34 that is libpthread, which may come after libc.
constexpr std::string_view kOnlyInThreadLibrary = "pthread_setconcurrency";

// The exported symbols come last in their table, sorted by bucket.
struct HashTable {
  std::span<const std::uint32_t> buckets;
  std::uint32_t first_symbol = 0;

  explicit HashTable(const link_map& module) noexcept {
    const auto* const words = dynamic_table<const std::uint32_t>(module, DT_GNU_HASH);
    if (words == nullptr) return;
    buckets = {words + 4 + std::size_t{words[2]} * 2, words[0]};
    first_symbol = words[1];
  }
  bool ends_bucket(std::uint32_t symbol) const noexcept {
    return (buckets.data()[buckets.size() + symbol - first_symbol] & 1) != 0;
  }
};

}  // namespace

std::uint64_t dynamic_value(const link_map& module, Elf64_Sxword tag) noexcept {
  for (const Elf64_Dyn* entry = module.l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

Exports exports_of(const Module& module) noexcept {
  const link_map& entry = *module.loader_entry;
  const HashTable table{entry};
  std::uint32_t last = table.buckets.empty() ? 0 : std::ranges::max(table.buckets);
  if (last == 0) return {};
  while (!table.ends_bucket(last)) ++last;
  auto* const symbols = dynamic_table<Elf64_Sym>(entry, DT_SYMTAB);
  return {{symbols + table.first_symbol, symbols + last + 1}, dynamic_table<const char>(entry, DT_STRTAB)};
}

Elf64_Sym* find_export(const link_map& module, std::string_view name) noexcept {
  const HashTable table{module};
  if (table.buckets.empty()) return nullptr;
  std::uint32_t hash = 5381;
  for (const unsigned char character : name) hash = hash * 33 + character;
  auto* const symbols = dynamic_table<Elf64_Sym>(module, DT_SYMTAB);
  const auto* const names = dynamic_table<const char>(module, DT_STRTAB);
  const auto* const versions = dynamic_table<const Elf64_Versym>(module, DT_VERSYM);
  for (std::uint32_t index = table.buckets[hash % table.buckets.size()]; index != 0; ++index) {
    // A program that only takes a function's address has a stub of that name, which is undefined.
    const bool is_current =
        symbols[index].st_shndx != SHN_UNDEF && (versions == nullptr || (versions[index] & kOlderVersion) == 0);
    // No libc call: a sanitizer that intercepts it may not be ready yet.
    const char* const candidate = names + symbols[index].st_name;
    const auto differ = std::mismatch(name.begin(), name.end(), candidate);
    if (is_current && differ.first == name.end() && *differ.second == '\0') return &symbols[index];
    if (table.ends_bucket(index)) break;
  }
  return nullptr;
}

void* address_of_export(const link_map& module, std::string_view name) noexcept {
  const Elf64_Sym* const symbol = find_export(module, name);
  if (symbol == nullptr) return nullptr;
  void* const address = reinterpret_cast<void*>(module.l_addr + symbol->st_value);
  if (ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC) return address;
  // On AArch64 a resolver takes the processor's features. With none, it chooses code that runs everywhere.
  return reinterpret_cast<void* (*)(std::uint64_t)>(address)(0);
}

const link_map* first_to_export(const link_map* first, std::string_view name) noexcept {
  bool met_libc = false;
  bool met_threads = false;
  for (const link_map* module = first; module != nullptr && !(met_libc && met_threads); module = module->l_next) {
    if (find_export(*module, name) != nullptr) return module;
    met_libc = met_libc || find_export(*module, kOnlyInLibc) != nullptr;
    met_threads = met_threads || find_export(*module, kOnlyInThreadLibrary) != nullptr;
  }
  return nullptr;
}

const link_map& own_loader_entry() noexcept {
  const link_map* module = _r_debug.r_map;
  while (module->l_ld != _DYNAMIC) module = module->l_next;
  return *module;
}

const link_map* libc_loader_entry() noexcept { return first_to_export(_r_debug.r_map, kOnlyInLibc); }

void* next_export(std::string_view name) noexcept {
  const link_map* const module = first_to_export(own_loader_entry().l_next, name);
  return module != nullptr ? address_of_export(*module, name) : nullptr;
}

}  // namespace nmt::stack
