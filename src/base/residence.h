// Which of this process's pages are in memory.
#pragma once

#include <algorithm>
#include <array>

#include "base/system.h"

namespace nmt {

inline constexpr std::size_t kResidenceBatch = 512;

// Sets the low bit of a byte for each resident page, as mincore does. False if this process may not ask.
bool ask_residence(std::uintptr_t start, std::span<unsigned char> pages) noexcept;

// Calls visit(start, size) for each run of resident pages. The range is in whole pages. False if there was no telling,
// and then all of them count as resident.
template <class Visit>
bool for_each_resident_run(std::uintptr_t start, std::uintptr_t end, Visit visit) noexcept {
  const std::size_t page = sys::page_size();
  for (; start < end; start += kResidenceBatch * page) {
    std::array<unsigned char, kResidenceBatch> resident{};
    const std::size_t pages = std::min((end - start) / page, kResidenceBatch);
    if (!ask_residence(start, {resident.data(), pages})) {
      visit(start, end - start);
      return false;
    }
    for (std::size_t first = 0, next = 0; first < pages; first = next + 1) {
      for (next = first; next < pages && (resident[next] & 1) != 0;) ++next;
      if (next > first) visit(start + first * page, (next - first) * page);
    }
  }
  return true;
}

}  // namespace nmt
