// The tracked allocator. The common case is inlined into the exported functions; all else has a name, out of line.
#pragma once

#include "track/accounts.h"
#include "track/block.h"
#include "track/gate.h"
#include "track/ledger.h"
#include "track/origin.h"

namespace nmt::track {

struct Request {
  std::size_t size;
  std::size_t alignment = 0;  // zero or a power of two
  bool zeroed = false;
};

constexpr std::int64_t signed_size(std::size_t size) noexcept { return static_cast<std::int64_t>(size); }

// These return null with errno ENOMEM on failure.
void* allocate(stack::Caller caller, const Request& request) noexcept;
void* allocate_plain(stack::Caller caller, std::size_t size) noexcept;
void* reallocate(stack::Caller caller, void* payload, std::size_t size) noexcept;

// `payload` is not null.
void release(stack::Caller caller, void* payload) noexcept;

// The size that was asked for. Zero for what is no block.
std::size_t usable_size(void* payload) noexcept;

// Blocks that libc's own malloc handed out go back there.
struct ForeignHeap {
  bool (*may_own)(const void*) noexcept;
  void (*release)(void*) noexcept;
  std::size_t (*usable_size)(void*) noexcept;
};
inline constinit ForeignHeap g_foreign_heap{};

// The common case. Each function changes nothing unless it succeeds, and then the general one starts afresh.
namespace quick {

// None also when it is time to look at the clock.
[[gnu::always_inline]] inline record::SiteId site_of(ThreadState& thread, stack::Memo::Words frame) noexcept {
  return --thread.clock_countdown < 0 ? record::SiteId::none : recall_site(thread, frame);
}

[[gnu::always_inline]] inline void* allocate(ThreadState& thread, stack::Memo::Words frame, std::size_t size) noexcept {
  if (size > BlockCache::kLargestSize) [[unlikely]]
    return nullptr;
  const record::SiteId site = site_of(thread, frame);
  record::Cell* const cell = site != record::SiteId::none ? held_cell(thread, site) : nullptr;
  if (cell == nullptr) [[unlikely]]
    return nullptr;
  record::Drift& drift = drift_of(thread, cell->category);
  void* const memory = can_grow(drift, signed_size(size)) ? thread.cache.try_take(size) : nullptr;
  if (memory == nullptr) [[unlikely]]
    return nullptr;
  grow(drift, signed_size(size));
  add_to(cell->totals.allocated, 1, size);
  const Block block = Block::place(memory, 0);
  block.stamp_fresh(size, site);
  if (block.payload() == nullptr) __builtin_unreachable();
  return block.payload();
}

[[gnu::always_inline]] inline bool release(ThreadState& thread, Block block) noexcept {
  if (!block.is_plainly_sound(BlockCache::kLargestSize)) [[unlikely]]
    return false;
  const std::size_t size = block.size();
  record::Cell* const cell = held_cell(thread, block.header().site());
  if (cell == nullptr) [[unlikely]]
    return false;
  record::Drift& drift = drift_of(thread, cell->category);
  if (!can_shrink(drift, signed_size(size)) || !thread.cache.try_put(&block.header(), size)) [[unlikely]]
    return false;
  drift.bytes -= signed_size(size);
  add_to(cell->totals.freed, 1, size);
  block.flip_state(record::kFreed);
  return true;
}

[[gnu::always_inline]] inline void* reallocate(ThreadState& thread, stack::Memo::Words frame, Block block,
                                               std::size_t size) noexcept {
  if (!block.is_plainly_sound()) [[unlikely]]
    return nullptr;
  const std::size_t old_size = block.size();
  const bool stays = Block::take_alike(size, old_size);
  if (!stays && (std::max(size, old_size) > BlockCache::kLargestSize || !thread.cache.has_room_for(old_size)))
    return nullptr;
  const record::SiteId site = site_of(thread, frame);
  record::Cell* const to = site != record::SiteId::none ? held_cell(thread, site) : nullptr;
  record::Cell* const from = held_cell(thread, block.header().site());
  if (to == nullptr || from == nullptr || to->category != from->category) [[unlikely]]
    return nullptr;
  record::Drift& drift = drift_of(thread, to->category);
  const std::int64_t growth = signed_size(size) - signed_size(old_size);
  if (!can_grow(drift, growth) || !can_shrink(drift, -growth)) [[unlikely]]
    return nullptr;
  void* const memory = stays ? &block.header() : thread.cache.try_take(size);
  if (memory == nullptr) [[unlikely]]
    return nullptr;
  grow(drift, growth);
  add_to(from->totals.freed, 1, old_size);
  add_to(to->totals.allocated, 1, size);
  const Block resized = Block::place(memory, 0);
  if (stays) {
    block.flip_state(record::kChanging);
    block.stamp(size, site, 0);
  } else {
    resized.stamp_fresh(size, site);
    std::memcpy(resized.payload(), block.payload(), std::min(size, old_size));
    block.flip_state(record::kFreed);
    thread.cache.try_put(&block.header(), old_size);
  }
  return resized.payload();
}

}  // namespace quick

// These three become part of the function that the host called: see NMT_CALLER.
[[gnu::always_inline]] inline void* allocate(std::size_t size) noexcept {
  if (ThreadState* const thread = enter_quickly()) [[likely]] {
    void* const payload = quick::allocate(*thread, NMT_CALLER.frame, size);
    leave(*thread);
    if (payload != nullptr) [[likely]]
      return payload;
  }
  return allocate_plain(NMT_CALLER, size);
}

[[gnu::always_inline]] inline void* reallocate(void* payload, std::size_t size) noexcept {
  if (ThreadState* const thread = enter_quickly()) [[likely]] {
    void* const resized = quick::reallocate(*thread, NMT_CALLER.frame, Block{payload}, size);
    leave(*thread);
    if (resized != nullptr) [[likely]]
      return resized;
  }
  return reallocate(NMT_CALLER, payload, size);
}

[[gnu::always_inline]] inline void release(void* payload) noexcept {
  if (payload == nullptr) return;
  // Only the header knows where the guard is. Most blocks are small, so the two can load side by side all the same.
  __builtin_prefetch(static_cast<char*>(payload) + 64);
  if (ThreadState* const thread = enter_quickly()) [[likely]] {
    const bool is_done = quick::release(*thread, Block{payload});
    leave(*thread);
    if (is_done) [[likely]]
      return;
  }
  release(NMT_CALLER, payload);
}

}  // namespace nmt::track
