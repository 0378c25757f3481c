#include "track/lone_blocks.h"

#include <algorithm>
#include <span>

#include "base/sizes.h"
#include "base/tables.h"
#include "track/arena.h"

namespace nmt::track::lone_blocks {
namespace {

using record::Span;

struct Entry {
  std::uintptr_t start;
  std::uintptr_t end;
  record::Ref<Span> span;  // none if the record had no room
};

// The first `count` entries are in use, highest first: new mappings tend to lie lowest. The rest keep their spans for
// the next use.
struct List {
  Lock lock;
  std::span<Entry> entries;
  std::size_t count = 0;

  Entry* end() const noexcept { return entries.data() + count; }
  Entry* first_at_or_below(std::uintptr_t address) const noexcept {
    return std::partition_point(entries.data(), end(), [&](const Entry& entry) { return entry.start > address; });
  }
};
constinit List g_list;

bool make_room() noexcept {
  if (g_list.count < g_list.entries.size()) return true;
  const std::size_t capacity = std::max<std::size_t>(2 * g_list.count, 8);
  auto* const larger = tables::allocate_array<Entry>(capacity);
  if (larger == nullptr) return false;
  std::ranges::copy(g_list.entries, larger);
  tables::release(g_list.entries.data(), g_list.entries.size_bytes());
  g_list.entries = {larger, capacity};
  return true;
}

void* add(std::uintptr_t start, std::size_t size) noexcept {
  Entry& entry = *g_list.end();
  entry = {start, start + round_up(size, sys::page_size()),
           entry.span ? entry.span : make<Span>(arena::Need::essential)};
  if (entry.span) {
    at(entry.span) = {entry.start, entry.end};
    shared::store(at(entry.span).use, Span::Use::blocks);
  } else {
    shared::add(header().losses.spans, 1);
  }
  std::rotate(g_list.first_at_or_below(start), &entry, &entry + 1);
  shared::store(g_list.count, g_list.count + 1);
  return reinterpret_cast<void*>(start);
}

// Returns the size of its mapping.
std::size_t remove(const void* memory) noexcept {
  Entry* const entry = g_list.first_at_or_below(reinterpret_cast<std::uintptr_t>(memory));
  const std::size_t size = entry->end - entry->start;
  if (entry->span) shared::store(at(entry->span).use, Span::Use::none);
  std::rotate(entry, entry + 1, g_list.end());
  shared::store(g_list.count, g_list.count - 1);
  return size;
}

}  // namespace

void* allocate(std::size_t size) noexcept {
  const long start = sys::call(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (sys::failed(start)) return nullptr;
  if (const Exclusive exclusive{g_list.lock}; make_room()) return add(start, size);
  sys::call(SYS_munmap, start, size);
  return nullptr;
}

void release(void* memory) noexcept {
  const std::size_t size = [memory] {
    const Exclusive exclusive{g_list.lock};
    return remove(memory);
  }();
  sys::call(SYS_munmap, memory, size);
}

void* resize(void* memory, std::size_t size) noexcept {
  const Exclusive exclusive{g_list.lock};
  const std::size_t old_size = remove(memory);
  const long start = sys::call(SYS_mremap, memory, old_size, size, MREMAP_MAYMOVE);
  if (!sys::failed(start)) return add(start, size);
  add(reinterpret_cast<std::uintptr_t>(memory), old_size);
  return nullptr;
}

bool contain(std::uintptr_t address) noexcept {
  if (shared::load(g_list.count) == 0) return false;
  const Exclusive exclusive{g_list.lock};
  const Entry* const entry = g_list.first_at_or_below(address);
  return entry != g_list.end() && address < entry->end;
}

void reset_lock_after_fork() noexcept { g_list.lock = {}; }

}  // namespace nmt::track::lone_blocks
