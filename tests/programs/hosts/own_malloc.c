// A host with an allocator of its own, as rustc has.
#include <stddef.h>
#include <sys/mman.h>

#include "host.h"

enum { kHeapBytes = 64 << 20 };

void* aligned_alloc(size_t alignment, size_t size) {
  static char* heap;
  static atomic_size_t taken;
  if (heap == NULL) heap = mmap(NULL, kHeapBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const size_t start = atomic_fetch_add(&taken, size + alignment);
  return heap + (start + alignment - 1) / alignment * alignment;
}

void* malloc(size_t size) { return aligned_alloc(_Alignof(max_align_t), size); }
void* calloc(size_t count, size_t each) { return aligned_alloc(_Alignof(max_align_t), count * each); }
void free(void* block) {}

void* realloc(void* block, size_t size) {
  void* const moved = malloc(size);
  return block != NULL ? memmove(moved, block, size) : moved;
}

static void* work(void* unused) {
  churn(200);
  free(strdup(g_program));
  return unused;
}

SCENARIO(works) { join(start_thread(work, NULL)); }
