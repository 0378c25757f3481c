// Works out what is wrong with a block, and reports it.
#pragma once

#include "track/block.h"
#include "track/thread_state.h"

namespace nmt::track {

struct Damage {
  record::FaultKind kind;
  Block block;
  record::BlockHeader header{};  // as far as it can be trusted; without a site if there is no block
  std::int64_t offset = 0;       // from the start of the payload
  record::Ref<record::Node> freed_by{};
};

// Does not return unless --on-corruption says so.
void report_damage(ThreadState& thread, const stack::Caller& caller, const Damage& damage) noexcept;

// What is wrong with the guards of a live block, if anything and if that is news.
std::optional<Damage> guard_damage(Block block) noexcept;

// For a pointer that is being freed or resized, and may be anything. Reports what is wrong with it. True if it is a
// live block, which can then be freed.
bool examine(ThreadState& thread, const stack::Caller& caller, Block block) noexcept;

}  // namespace nmt::track
