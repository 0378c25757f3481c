#include "stack/loader_list.h"

#include <sys/auxv.h>

#include <algorithm>
#include <optional>
#include <span>

#include "base/shared.h"

namespace nmt::stack {
namespace {

// A fork in the middle of a change leaves the list half linked for good.
constexpr int kMostAttempts = 100;

bool is_in_program(std::uintptr_t address) noexcept {
  const std::span segments{reinterpret_cast<const Elf64_Phdr*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM)};
  return std::ranges::any_of(segments, [in_file = address - _r_debug.r_map->l_addr](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && in_file - segment.p_vaddr < segment.p_memsz;
  });
}

// Another thread may unlink an entry and free it. Freed memory stays readable, and what was read from an entry counts
// only if the entry is still linked both ways afterwards. Empty if it is not.
std::optional<link_map*> search_libraries(std::uintptr_t address) noexcept {
  link_map* before = _r_debug.r_map;
  for (link_map* entry = shared::load(before->l_next); entry != nullptr;) {
    // A library's dynamic section lies past its code.
    const auto dynamic = reinterpret_cast<std::uintptr_t>(shared::load(entry->l_ld));
    const std::uintptr_t bias = shared::load(entry->l_addr);
    link_map* const next = shared::load(entry->l_next);
    if (shared::load(entry->l_prev) != before || shared::load(before->l_next) != entry) return std::nullopt;
    if (bias != 0 && bias <= address && address <= dynamic) return entry;
    before = entry;
    entry = next;
  }
  return nullptr;
}

}  // namespace

link_map* search_loader_list(std::uintptr_t address) noexcept {
  if (is_in_program(address)) return _r_debug.r_map;
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    if (const std::optional<link_map*> found = search_libraries(address)) return *found;
  }
  return nullptr;
}

}  // namespace nmt::stack
