// A library with thread-local data, which allocates as it is loaded and unloaded.
#include "mark.h"
#include "plugin.h"

static _Thread_local char t_scratch[kThreadDataBytes];

__attribute__((constructor, destructor)) static void come_or_go(void) { free(used(malloc(50))); }

static void* allocate_in_first(size_t size) {
  used(t_scratch);
  return used(malloc(size));
}

static void release(void* block) { free(block); }

const struct Plugin plugin = {allocate_in_first, release};
