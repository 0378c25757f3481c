#include "heap/log/growth.h"

#include <fmt/core.h>

#include <vector>

namespace nmt::heap::log {
namespace {

struct Level {
  const Entry* full;
  std::size_t allocated;  // since the log began

  std::size_t live() const { return full->heap.after; }
};

// An OutOfMemoryError unwinds the stack and frees the leak, so the levels end where the heap was last exhausted.
std::vector<Level> levels_in(const GcLog& log) {
  std::vector<Level> levels;
  std::size_t allocated = 0;
  std::size_t until_exhausted = 0;
  for (const Entry& entry : log.entries) {
    allocated += entry.allocated + entry.pretenured;
    if (entry.kind != CollectionKind::full) continue;
    levels.push_back({&entry, allocated});
    if (finds_heap_exhausted(entry)) until_exhausted = levels.size();
  }
  if (until_exhausted != 0) levels.resize(until_exhausted);
  return levels;
}

}  // namespace

bool finds_heap_exhausted(const Entry& entry) {
  const Change& heap = entry.heap;
  // Parallel counts a survivor space that it cannot fill, of up to a sixth of this capacity.
  return entry.kind == CollectionKind::full && !is_requested(entry) && heap.after > heap.capacity / 5 * 4 &&
         excess(heap.before, heap.after) < heap.capacity / 50;
}

// A program that warms up levels off; one that leaks rises in both halves of its work. Work is counted in bytes
// allocated, because collections crowd together as the heap fills.
std::optional<std::string> note_on_growth(const GcLog& log) {
  const std::vector<Level> levels = levels_in(log);
  if (levels.size() < 3) return std::nullopt;
  const Level& first = levels.front();
  const Level& last = levels.back();
  const Level& middle = *std::ranges::lower_bound(levels.begin() + 1, levels.end() - 2,
                                                  (first.allocated + last.allocated) / 2, {}, &Level::allocated);
  const std::size_t capacity = last.full->heap.capacity;
  const auto rises = [&](const Level& from, const Level& to) { return to.live() > from.live() + capacity / 20; };
  const bool fills_heap = finds_heap_exhausted(*last.full) || last.live() > capacity / 10 * 9;
  const bool keeps_rising = rises(first, middle) && rises(middle, last) && last.live() >= capacity / 2;
  if (!keeps_rising && !(fills_heap && rises(first, last))) return std::nullopt;
  return fmt::format(
      "What full collections leave rose from {} to {}, of a heap of {}. If that is a leak, no flag cures "
      "it: take a heap dump (-XX:+HeapDumpOnOutOfMemoryError).",
      readable(first.live()), readable(last.live()), readable(capacity));
}

}  // namespace nmt::heap::log
