// Two libraries with the same code at the same offsets, under other names and with frames of other sizes.
#pragma once

#include "case.h"

FRAME void* INNER(size_t size) {
  char locals[LOCALS];
  void* const block = malloc(size);
  KEEP(locals);
  return block;
}

void* plugin_allocate(size_t size) { return kept(INNER(size)); }
