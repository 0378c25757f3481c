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

// These return null with errno ENOMEM on failure.
void* allocate(stack::Caller caller, Request request) noexcept;
void* reallocate(stack::Caller caller, void* payload, std::size_t size) noexcept;

// The size that was asked for. Zero for what is no block.
std::size_t usable_size(void* payload) noexcept;

// Blocks that libc's own malloc handed out go back there.
struct ForeignHeap {
  bool (*may_own)(const void*) noexcept;
  void (*release)(void*) noexcept;
  std::size_t (*usable_size)(void*) noexcept;
};
inline constinit ForeignHeap g_foreign_heap{};

namespace slow {
// Both of these take over a thread that has entered, and leave.
void* finish_allocation(stack::Caller caller, std::size_t size, record::SiteId site, ThreadState& thread) noexcept;
void finish_release(Block block, ThreadState& thread) noexcept;
void* allocate_plain(stack::Caller caller, std::size_t size) noexcept;
void release(stack::Caller caller, void* payload) noexcept;
}  // namespace slow

[[gnu::always_inline]] inline void* allocate(stack::Caller caller, std::size_t size) noexcept {
  ThreadState* const thread = enter_quickly();
  if (thread == nullptr) [[unlikely]]
    return slow::allocate_plain(caller, size);
  const record::SiteId site = recall_site(*thread, caller);
  record::Cell& cell = cell_place(*thread, site);
  record::Drift& drift = drift_of(*thread, cell.category);
  const auto bytes = static_cast<std::int64_t>(size);
  if (site == record::SiteId::none || cell.site != site || size > BlockCache::kLargestSize || !can_grow(drift, bytes) ||
      --thread->clock_countdown <= 0) [[unlikely]]
    return slow::finish_allocation(caller, size, site, *thread);
  void* const memory = thread->cache.try_take(size);
  if (memory == nullptr) [[unlikely]]
    return slow::finish_allocation(caller, size, site, *thread);
  add_to(cell.totals.allocated, 1, size);
  grow(drift, bytes);
  const Block block = Block::place(memory, 0);
  block.stamp_fresh(size, site);
  leave(*thread);
  return block.payload();
}

[[gnu::always_inline]] inline void release(stack::Caller caller, void* payload) noexcept {
  if (payload == nullptr) return;
  const Block block{payload};
  if (!block.is_plainly_sound()) [[unlikely]]
    return slow::release(caller, payload);
  const record::BlockHeader header = block.header();
  ThreadState* const thread = enter_quickly();
  if (thread == nullptr) [[unlikely]]
    return slow::release(caller, payload);
  record::Cell& cell = cell_place(*thread, header.site());
  record::Drift& drift = drift_of(*thread, cell.category);
  const auto bytes = static_cast<std::int64_t>(header.size());
  if (cell.site != header.site() || header.size() > BlockCache::kLargestSize || !can_shrink(drift, bytes) ||
      !thread->cache.try_put(&block.header(), header.size())) [[unlikely]]
    return slow::finish_release(block, *thread);
  shared::store(block.header().seal, header.seal ^ record::BlockHeader::mark_of(record::kFreed));
  add_to(cell.totals.freed, 1, header.size());
  drift.bytes -= bytes;
  leave(*thread);
}

}  // namespace nmt::track
