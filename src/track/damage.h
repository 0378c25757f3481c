// Reports what is wrong with a block.
#pragma once

#include "track/diagnosis.h"
#include "track/thread_state.h"

namespace nmt::track {

// Does not return unless --on-corruption says so.
void report_damage(ThreadState& thread, const stack::Caller& caller, const Damage& damage) noexcept;

// For a pointer that is being freed or resized, and may be anything. Reports what is wrong with it. True if it is a
// live block, which can then be freed.
bool examine(ThreadState& thread, const stack::Caller& caller, Block block) noexcept;

}  // namespace nmt::track
