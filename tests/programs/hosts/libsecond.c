// As large as libfirst, so that it takes its place, but with another name and a larger frame.
#include "mark.h"
#include "plugin.h"

static void* allocate_in_second(size_t size) {
  char scratch[300] = {0};
  used(scratch);
  return used(malloc(size));
}

const struct Plugin plugin = {allocate_in_second, free};
