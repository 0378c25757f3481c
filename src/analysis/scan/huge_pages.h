// For a scan's arrays, which are filled while the process waits, and then read at random.
#pragma once

#include <sys/mman.h>

#include <vector>

#include "base/sizes.h"
#include "base/system.h"

namespace nmt::analysis {

template <class T>
void reserve_huge_pages(std::vector<T>& array, std::size_t count) {
  array.reserve(count);
  const std::uintptr_t start = round_down(reinterpret_cast<std::uintptr_t>(array.data()), sys::page_size());
  madvise(reinterpret_cast<void*>(start), count * sizeof(T), MADV_HUGEPAGE);
}

}  // namespace nmt::analysis
