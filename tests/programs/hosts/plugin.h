// What loader.c finds in each of its libraries.
#pragma once

#include <stddef.h>

// The loader allocates this for each thread that uses libfirst.
enum { kThreadDataBytes = 300 };

struct Plugin {
  void* (*allocate)(size_t size);
  void (*release)(void* block);
};
