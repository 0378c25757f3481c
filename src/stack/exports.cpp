#include "stack/exports.h"

#include <algorithm>

namespace nmt::stack {
namespace {

// The exported symbols come last in the table, and only the hash table knows where they end.
std::span<Elf64_Sym> hashed_symbols(Elf64_Sym* symbols, const std::uint32_t* hash_table) noexcept {
  const std::uint32_t bucket_count = hash_table[0];
  const std::uint32_t first = hash_table[1];
  const std::uint32_t* const buckets = hash_table + 4 + std::size_t{hash_table[2]} * 2;
  const std::uint32_t* const chains = buckets + bucket_count;
  std::uint32_t last = bucket_count != 0 ? *std::max_element(buckets, chains) : 0;
  if (last < first) return {};
  while ((chains[last - first] & 1) == 0) ++last;
  return {symbols + first, symbols + last + 1};
}

}  // namespace

Exports exports_of(const Module& module) noexcept {
  const auto address_of = [&](Elf64_Sxword tag) -> std::uintptr_t {
    for (const Elf64_Dyn* entry = module.loader_entry->l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
      // The loader makes these absolute only where the section is writable.
      const std::uintptr_t value = entry->d_un.d_ptr;
      if (entry->d_tag == tag) return module.extent.contains(value) ? value : value + module.bias();
    }
    return 0;
  };
  const auto* const hash_table = reinterpret_cast<const std::uint32_t*>(address_of(DT_GNU_HASH));
  if (hash_table == nullptr) return {};
  return {hashed_symbols(reinterpret_cast<Elf64_Sym*>(address_of(DT_SYMTAB)), hash_table),
          reinterpret_cast<const char*>(address_of(DT_STRTAB))};
}

}  // namespace nmt::stack
