// The only user of libunwind. Its copy is private, has no cache, and is entered only on the side stack.
#pragma once

#include <cstdint>

#include "stack/modules.h"
#include "stack/rule.h"

namespace nmt::stack {

// Whether a signal handler returns to this address, and only libunwind's knowledge of the kernel leads on from there.
bool is_bare_signal_return(std::uintptr_t pc) noexcept;

// Steps libunwind over made-up registers and memory, and sees where it looks. Call on the side stack.
Rule derive_rule(const Module& module, std::uintptr_t return_address) noexcept;

// Unwinds the calling thread with all registers, for stacks that rules cannot follow. `visit` gets each frame's
// return address and stack pointer, innermost first, until it returns false.
void unwind_fully(void* argument, bool (*visit)(void*, std::uintptr_t pc, std::uintptr_t sp)) noexcept;

}  // namespace nmt::stack
