// glibc's functions that ask about the heap or tune it.
#include <malloc.h>

#include <cstdio>

#include "export.h"
#include "track/backend.h"
#include "track/gate.h"
#include "track/history.h"

namespace {

// glibc's figures for a heap with no free space and no mapped blocks.
struct mallinfo2 heap_figures() noexcept {
  const nmt::track::Visit visit;
  struct mallinfo2 figures{};
  nmt::track::for_each_holder([&](const nmt::record::Site& site, std::uint64_t bytes) {
    if (site.source == nmt::record::Source::malloc) figures.uordblks += bytes;
  });
  figures.arena = figures.uordblks;
  return figures;
}

}  // namespace

NMT_EXPORT struct mallinfo2 mallinfo2() noexcept { return heap_figures(); }

NMT_EXPORT struct mallinfo mallinfo() noexcept {
  const auto in_use = static_cast<int>(heap_figures().uordblks);
  return {.arena = in_use, .uordblks = in_use};
}

NMT_EXPORT void malloc_stats() noexcept {
  const std::size_t in_use = heap_figures().uordblks;
  std::fprintf(stderr, "Total (incl. mmap):\nsystem bytes     = %10zu\nin use bytes     = %10zu\n", in_use, in_use);
}

NMT_EXPORT int malloc_info(int options, FILE* stream) noexcept {
  if (options != 0) return EINVAL;
  std::fprintf(stream, "<malloc version=\"1\">\n<system type=\"current\" size=\"%zu\"/>\n</malloc>\n",
               heap_figures().arena);
  return 0;
}

NMT_EXPORT int malloc_trim(std::size_t /*pad*/) noexcept {
  const nmt::track::Visit visit;
  visit.thread().cache.flush();
  nmt::track::backend::trim();
  return 1;
}
