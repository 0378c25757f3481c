// A forked child gets a record of its own, which starts as its parent's was at the fork.
#pragma once

#include "base/lock.h"

namespace nmt::track {

// Held around libc's registration of fork handlers, which allocates under a lock that fork takes after our handler.
inline constinit Lock g_registration_lock;

// For pthread_atfork, ahead of all other handlers.
void before_fork() noexcept;
void after_fork_in_parent() noexcept;
void after_fork_in_child() noexcept;

// For a child that finds out by itself, after _Fork or a bare clone.
void adopt_unannounced_fork() noexcept;

}  // namespace nmt::track
