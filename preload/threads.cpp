// The life of a thread, which is the life of its stack.
#include <pthread.h>
#include <threads.h>

#include <cerrno>

#include "export.h"
#include "track/thread_stacks.h"

namespace {

template <class Function, class... Arguments>
int let_go(Function function, pthread_t handle, Arguments... arguments) {
  const nmt::track::StackTicket ticket = nmt::track::ticket_for(handle);
  const int error = function(handle, arguments...);
  if (error == 0) nmt::track::note_joined_or_detached(ticket);
  return error;
}

}  // namespace

NMT_EXPORT int pthread_create(pthread_t* handle, const pthread_attr_t* attributes, void* (*routine)(void*),
                              void* argument) noexcept {
  return nmt::track::create_thread(NMT_CALLER, NMT_NEXT(pthread_create), handle, attributes, routine, argument);
}

NMT_EXPORT int pthread_detach(pthread_t handle) noexcept { return let_go(NMT_NEXT(pthread_detach), handle); }

NMT_EXPORT int pthread_join(pthread_t handle, void** result) { return let_go(NMT_NEXT(pthread_join), handle, result); }

NMT_EXPORT int pthread_tryjoin_np(pthread_t handle, void** result) noexcept {
  return let_go(NMT_NEXT(pthread_tryjoin_np), handle, result);
}

NMT_EXPORT int pthread_timedjoin_np(pthread_t handle, void** result, const timespec* deadline) {
  return let_go(NMT_NEXT(pthread_timedjoin_np), handle, result, deadline);
}

NMT_EXPORT int pthread_clockjoin_np(pthread_t handle, void** result, clockid_t clock, const timespec* deadline) {
  return let_go(NMT_NEXT(pthread_clockjoin_np), handle, result, clock, deadline);
}

// libc's C11 functions reach its POSIX ones by hidden names. A thread's result is in the same register in both.
NMT_EXPORT int thrd_create(thrd_t* handle, thrd_start_t routine, void* argument) {
  const auto posix_routine = reinterpret_cast<void* (*)(void*)>(reinterpret_cast<void (*)()>(routine));
  const int error =
      nmt::track::create_thread(NMT_CALLER, NMT_NEXT(pthread_create), handle, nullptr, posix_routine, argument);
  return error == 0 ? thrd_success : error == ENOMEM ? thrd_nomem : thrd_error;
}

NMT_EXPORT int thrd_detach(thrd_t handle) { return let_go(NMT_NEXT(thrd_detach), handle); }

NMT_EXPORT int thrd_join(thrd_t handle, int* result) { return let_go(NMT_NEXT(thrd_join), handle, result); }
