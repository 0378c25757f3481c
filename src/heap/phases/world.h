#pragma once

#include "heap/memory/workers.h"
#include "heap/roots/roots.h"
#include "heap/spaces/heap.h"

namespace nmt::heap {

// What the phases of a collection work on.
struct World {
  Heap& heap;
  Roots& roots;
  Workers& workers;
};

}  // namespace nmt::heap
