// What the tracker keeps for one thread. States are never freed: one that is given back serves the next thread.
#pragma once

#include <array>
#include <cstdint>

#include "record/block.h"
#include "stack/memo.h"
#include "track/block_cache.h"
#include "track/sites.h"

namespace nmt::track {

// A block so large that its pages, header and all, may go back to the system when it is freed.
struct FreedBlock {
  std::uintptr_t payload;
  record::BlockHeader header;
};

// Starts as zeroed memory, whose far end stays untouched unless stacks are deep.
struct ThreadState {
  bool busy;                     // inside the tracker: see gate.h
  std::int32_t clock_countdown;  // allocations that may pass before the next look at the clock
  std::uint32_t cell_mask;
  record::Cell* cells;
  record::Ledger* ledger;
  std::uintptr_t place_mask;
  stack::Memo memo;
  BlockCache cache;

  std::int32_t clock_stride;
  std::uint32_t quick_looks;  // at the clock, in a row
  std::uint32_t evictions;
  std::int64_t clock_ms;
  bool in_use;
  ThreadState* older;
  ThreadState* next_idle;
  std::uint32_t large_frees;
  std::array<FreedBlock, 256> freed;

  Frames frames;
  TreePath path;
  stack::Trace trace;
};

// Null before the thread's first call and after its end.
inline constinit thread_local ThreadState* t_state = nullptr;
inline constinit thread_local stack::Bounds t_own_stack{};
inline constinit std::uintptr_t g_place_mask = 0;

// Null when there is no memory, or no room in the record, for another.
ThreadState* take_thread_state() noexcept;
void give_back(ThreadState& thread) noexcept;

// Then by ThreadState::older.
ThreadState* newest_thread_state() noexcept;

// In a forked child, all states but this thread's are idle.
void reset_thread_states_after_fork(const ThreadState* also_kept) noexcept;

}  // namespace nmt::track
