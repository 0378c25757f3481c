// --quarantine: freed blocks are poisoned and held back, and checked when they finally leave.
#pragma once

#include "track/block.h"
#include "track/lifecycle.h"
#include "track/thread_state.h"

namespace nmt::track {

inline bool has_quarantine() noexcept { return settings().quarantine != 0; }

// Takes a block that has been marked as freed. False if the caller has to release it after all.
bool hold_in_quarantine(ThreadState& thread, const stack::Caller& caller, Block block) noexcept;

// Checks and releases everything that is held, as at exit.
void empty_quarantine(ThreadState& thread, const stack::Caller& caller) noexcept;

// None unless the block is held.
record::Ref<record::Node> who_freed(Block block) noexcept;

void reset_quarantine_after_fork() noexcept;

}  // namespace nmt::track
