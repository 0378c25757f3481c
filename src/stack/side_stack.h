// Rare, heavy work (libunwind, symbols, reports) runs on a stack of ours, one thread at a time, with signals blocked.
// The host's own stack may be a signal stack, a coroutine's or PTHREAD_STACK_MIN.
#pragma once

namespace nmt::stack {

// False if the memory for it cannot be had.
bool start_side_stack() noexcept;

bool is_on_side_stack() noexcept;
void call_on_side_stack(void* argument, void (*function)(void*)) noexcept;

// Nests.
template <class Work>
void on_side_stack(Work work) noexcept {
  call_on_side_stack(&work, [](void* argument) { (*static_cast<Work*>(argument))(); });
}

void reset_side_stack_after_fork() noexcept;

}  // namespace nmt::stack
