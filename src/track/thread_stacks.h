// Thread stacks, which libc maps without telling us. A stack counts whole as reserved and as far as it is resident as
// committed, from its thread's start until that has ended and is joined or detached.
#pragma once

#include <pthread.h>

#include "track/thread_state.h"

namespace nmt::track {

using CreateThread = int (*)(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*);

// Fails with EAGAIN where the whole stacks would pass the `thread` ceiling.
int create_thread(stack::Caller caller, CreateThread create, pthread_t* handle, const pthread_attr_t* attributes,
                  void* (*routine)(void*), void* argument) noexcept;

// Names one thread's stack, even after its address has gone to another thread. Take it before the join or detach.
struct StackTicket {
  pthread_t handle;
  std::uint32_t serial;
};
StackTicket ticket_for(pthread_t handle) noexcept;
void note_joined_or_detached(StackTicket ticket) noexcept;

// The calling thread is ending.
void end_thread_stack(ThreadState& thread) noexcept;

void measure_thread_stacks(ThreadState& thread) noexcept;

// libc takes back the stacks of the threads that a forked child lacks.
void drop_other_stacks_after_fork(ThreadState& thread) noexcept;

}  // namespace nmt::track
