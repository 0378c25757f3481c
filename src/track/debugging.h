// --fail-after and --verify-interval. Either keeps the gate shut, so that every allocation comes by here.
#pragma once

#include "track/lifecycle.h"
#include "track/thread_state.h"

namespace nmt::track {

inline bool is_debugging() noexcept { return settings().fail_after || settings().verify_interval != 0; }

bool apply_debugging(ThreadState& thread, const stack::Caller& caller, std::size_t size) noexcept;

// False when the allocation is to fail on purpose.
inline bool debugging_lets_allocate(ThreadState& thread, const stack::Caller& caller, std::size_t size) noexcept {
  return !is_debugging() || apply_debugging(thread, caller, size);
}

// Reports each live block whose guards are damaged.
void verify_all_blocks(ThreadState& thread, const stack::Caller& caller) noexcept;

}  // namespace nmt::track
