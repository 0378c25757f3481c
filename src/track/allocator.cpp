#include "track/allocator.h"

#include "track/damage.h"
#include "track/debugging.h"
#include "track/free_pages.h"
#include "track/history.h"
#include "track/quarantine.h"

namespace nmt::track {
namespace {

using record::Category;
using record::SiteId;

void* out_of_memory() noexcept {
  errno = ENOMEM;
  return nullptr;
}

[[gnu::always_inline]] inline SiteId site_of(ThreadState& thread, const stack::Caller& caller,
                                             std::size_t size) noexcept {
  // A large block counts as many: a vector's doublings may be all that a quiet process allocates.
  thread.clock_countdown -= static_cast<std::int32_t>(1 + size / BlockCache::kLargestSize);
  if (thread.clock_countdown < 0) look_at_clock(thread);
  const SiteId recalled = recall_site(thread, caller.frame);
  return recalled != SiteId::none ? recalled : find_block_site(thread, caller);
}

bool goes_through_cache(std::size_t size) noexcept {
  return size <= BlockCache::kLargestSize && !backend::InJemalloc::was_interrupted();
}

// The payload of a block that is not counted yet, or null. An optional Block would go through memory, and stall.
[[gnu::always_inline]] inline void* make_block(ThreadState& thread, const Request& request, SiteId site) noexcept {
  const std::size_t room = Block::room_for(request.size, request.alignment);
  // Pointers that the memory's last owner left in it would hide leaks.
  const bool zeroed = request.zeroed || settings().leaks;
  const bool is_cached = !zeroed && goes_through_cache(room);
  void* const memory = is_cached ? thread.cache.take(room) : backend::allocate(record::footprint(room), zeroed);
  if (memory == nullptr) return nullptr;
  const Block block = Block::place(memory, request.alignment);
  block.stamp_blank(request.size, site, room != request.size ? record::kAligned : 0);
  return block.payload();
}

void remember_freed(ThreadState& thread, Block block, record::BlockHeader header) noexcept {
  thread.freed[thread.large_frees++ % thread.freed.size()] = {block.address(), header};
}

// Gives up the memory of a block that is counted as freed.
void dispose(ThreadState& thread, const stack::Caller& caller, Block block) noexcept {
  if (block.has_state(record::kWatched)) forget_library(block.payload());
  const bool was_damaged = block.has_state(record::kReported);
  block.add_state(record::kFreed);
  if (block.size() > BlockCache::kLargestSize || block.has_state(record::kAligned)) {
    remember_freed(thread, block, block.header());
  }
  // The write that damaged it may go on, and what lies before its header cannot be trusted.
  if (was_damaged) return;
  if (hold_in_quarantine(thread, caller, block)) return;
  const std::size_t room = block.room();
  goes_through_cache(room) && block.is_jemallocs() ? thread.cache.put(block.memory(), room)
                                                   : backend::release(block.memory(), record::footprint(room));
}

void release_sound(ThreadState& thread, const stack::Caller& caller, Block block) noexcept {
  const SiteId site = block.header().site();
  const Category category = cell_for(thread, site).category;
  const std::size_t size = block.size();
  // Only a free that reaches the shared account says anything new about the whole process.
  const bool frees_pages = !can_shrink(drift_of(thread, category), signed_size(size)) && block.is_jemallocs();
  before_release(thread, category, signed_size(size));
  add_to(cell_for(thread, site).totals.freed, 1, size);
  charge(thread, category, -signed_size(size));
  dispose(thread, caller, block);
  if (frees_pages) consider_purging(size);
}

[[gnu::always_inline]] inline void* resize_without_copy(ThreadState& thread, Block block, std::size_t size,
                                                        SiteId site) noexcept {
  const record::BlockHeader old = block.header();
  // Under a quarantine every realloc moves, so that a write through the old pointer is caught.
  if (old.state() != 0 || has_quarantine()) return nullptr;
  const std::size_t old_bytes = record::footprint(old.size());
  const std::size_t bytes = record::footprint(size);
  const bool fits = Block::take_alike(size, old.size()) && block.is_jemallocs();
  if (!fits && std::min(size, old.size()) <= BlockCache::kLargestSize) return nullptr;
  void* memory = block.memory();
  block.flip_state(record::kChanging);
  if (!fits) memory = backend::resize(memory, old_bytes, bytes);
  if (memory == nullptr) {
    block.stamp(old.size(), old.site(), 0);
    return nullptr;
  }
  const Block resized = Block::place(memory, 0);
  resized.stamp(size, site, 0);
  if (resized.payload() != block.payload()) remember_freed(thread, block, old);
  return resized.payload();
}

[[gnu::always_inline]] inline void* resize(ThreadState& thread, const stack::Caller& caller, Block block,
                                           std::size_t size) noexcept {
  if (size > record::kMaxBlockSize) return out_of_memory();
  const record::BlockHeader old = block.header();
  const SiteId site = site_of(thread, caller, size);
  const Category from = cell_for(thread, old.site()).category;
  const Category to = cell_for(thread, site).category;
  const std::int64_t growth = signed_size(size) - signed_size(old.size());
  const std::int64_t claimed = from == to ? growth : signed_size(size);
  if (!ask(thread, caller, {to, claimed, growth})) return out_of_memory();

  void* const uncopied = resize_without_copy(thread, block, size, site);
  void* const resized = uncopied != nullptr ? uncopied : make_block(thread, {size}, site);
  if (resized == nullptr) {
    charge(thread, to, 0);
    return out_of_memory();
  }
  if (growth < 0) before_release(thread, from, -growth);
  add_to(cell_for(thread, old.site()).totals.freed, 1, old.size());
  add_to(cell_for(thread, site).totals.allocated, 1, size);
  if (from != to) charge(thread, from, -signed_size(old.size()));
  charge(thread, to, claimed);
  // The total was charged only the growth, so what left the old category is no room for its window to use again.
  if (from != to) settle_thread(thread);
  if (uncopied == nullptr) {
    std::memcpy(resized, block.payload(), std::min(size, old.size()));
    dispose(thread, caller, block);
  }
  return resized;
}

void* take_over_foreign(stack::Caller caller, void* payload, std::size_t size) noexcept {
  void* const copy = allocate(caller, Request{size});
  if (copy == nullptr) return nullptr;
  std::memcpy(copy, payload, std::min(size, g_foreign_heap.usable_size(payload)));
  g_foreign_heap.release(payload);
  return copy;
}

bool is_foreign(const void* payload) noexcept {
  return !Block{payload}.has_readable_header() && g_foreign_heap.may_own != nullptr && g_foreign_heap.may_own(payload);
}

}  // namespace

void* allocate(stack::Caller caller, const Request& request) noexcept {
  const Visit visit;
  ThreadState& thread = visit.thread();
  if (!debugging_lets_allocate(thread, caller, request.size)) return out_of_memory();
  if (request.size > record::kMaxBlockSize || request.alignment > record::kMaxBlockSize) return out_of_memory();
  const SiteId site = site_of(thread, caller, request.size);
  const Category category = cell_for(thread, site).category;
  const std::int64_t bytes = signed_size(request.size);
  if (!ask(thread, caller, {category, bytes, bytes})) return out_of_memory();
  void* const payload = make_block(thread, request, site);
  if (payload != nullptr) add_to(cell_for(thread, site).totals.allocated, 1, request.size);
  charge(thread, category, payload != nullptr ? bytes : 0);
  return payload != nullptr ? payload : out_of_memory();
}

void* reallocate(stack::Caller caller, void* payload, std::size_t size) noexcept {
  const Block block{payload};
  const bool is_sound = block.is_plainly_sound();
  if (!is_sound && is_foreign(payload)) return take_over_foreign(caller, payload, size);
  const Visit visit;
  ThreadState& thread = visit.thread();
  if (!is_sound && !examine(thread, caller, block)) return out_of_memory();
  if (!debugging_lets_allocate(thread, caller, excess(size, block.size()))) return out_of_memory();
  return resize(thread, caller, block, size);
}

std::size_t usable_size(void* payload) noexcept {
  if (const auto block = Block::find(payload)) return block->size();
  return payload != nullptr && is_foreign(payload) ? g_foreign_heap.usable_size(payload) : 0;
}

void* allocate_plain(stack::Caller caller, std::size_t size) noexcept { return allocate(caller, Request{size}); }

void release(stack::Caller caller, void* payload) noexcept {
  const sys::KeepErrno kept;
  const Block block{payload};
  const bool is_sound = block.is_plainly_sound();
  if (!is_sound && is_foreign(payload)) return g_foreign_heap.release(payload);
  const Visit visit;
  if (is_sound || examine(visit.thread(), caller, block)) release_sound(visit.thread(), caller, block);
}

}  // namespace nmt::track
