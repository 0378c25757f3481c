// The block that shows a host to be still tracked.
#pragma once

#include <stdlib.h>

enum { kMarkBytes = 777001 };

// Keeps the compiler from leaving out an allocation, or from making it a tail call.
static inline void* used(void* block) {
  __asm__ volatile("" : "+r"(block) : : "memory");
  return block;
}

static void* volatile g_mark;

__attribute__((noinline, unused)) static void leave_mark(void) { g_mark = malloc(kMarkBytes); }
