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

// Larger blocks may lose their header when they are freed.
inline constexpr std::size_t kLargestQuickSize = 8 << 10;

[[gnu::always_inline]] inline void* allocate(stack::Caller caller, std::size_t size) noexcept {
  ThreadState* const thread = enter_quickly();
  if (thread == nullptr) [[unlikely]]
    return slow::allocate_plain(caller, size);
  const record::SiteId site = recall_site(*thread, caller);
  record::Cell& cell = cell_place(*thread, site);
  record::Drift& drift = drift_of(*thread, cell.category);
  const auto bytes = static_cast<std::int64_t>(size);
  if (site == record::SiteId::none || cell.site != site || size > kLargestQuickSize || !can_grow(drift, bytes) ||
      --thread->clock_countdown <= 0) [[unlikely]]
    return slow::finish_allocation(caller, size, site, *thread);
  void* const memory = backend::allocate_quickly(record::footprint(size));
  if (memory == nullptr) [[unlikely]]
    return slow::finish_allocation(caller, size, site, *thread);
  const Block block = Block::place(memory, 0);
  block.stamp_fresh(size, site);
  add_to(cell.totals.allocated, 1, size);
  grow(drift, bytes);
  leave(*thread);
  return block.payload();
}

[[gnu::always_inline]] inline void release(stack::Caller caller, void* payload) noexcept {
  if (payload == nullptr) return;
  const Block block{payload};
  ThreadState* const thread = block.is_plainly_sound() ? enter_quickly() : nullptr;
  if (thread == nullptr) [[unlikely]]
    return slow::release(caller, payload);
  const std::size_t size = block.size();
  record::Cell& cell = cell_place(*thread, block.header().site());
  record::Drift& drift = drift_of(*thread, cell.category);
  const auto bytes = static_cast<std::int64_t>(size);
  if (cell.site != block.header().site() || size > kLargestQuickSize || !can_shrink(drift, bytes)) [[unlikely]]
    return slow::finish_release(block, *thread);
  block.flip_state(record::kFreed);
  add_to(cell.totals.freed, 1, size);
  drift.bytes -= bytes;
  backend::release_quickly(&block.header(), record::footprint(size));
  leave(*thread);
}

}  // namespace nmt::track
