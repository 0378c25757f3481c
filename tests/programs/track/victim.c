// victim FILE: four threads allocate, map and end without rest, to be killed. Thread N uses the category victimN, and
// blocks of 100 * (N + 1) bytes only. FILE gets two 64-bit words for each: its finished allocations, and frees.
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

#include "case.h"
#include "nmt/nmt.h"

struct Worker {
  volatile uint64_t* counts;
  nmt_category category;
  size_t size;
  uint64_t seed;
  void* blocks[512];
};

// Thousands of stacks keep cells moving and the record growing.
FRAME void* by_path(uint64_t path, size_t size) {
  if (path <= 1) return kept(malloc(size));
  if (path % 2 == 0) return kept(by_path(path / 2, size));
  void* const block = by_path(path / 2, size);
  KEEP(path);
  return block;
}

static void* work_a_while(void* argument) {
  struct Worker* const worker = argument;
  char* const pages = mmap(NULL, 4 * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + 4096, 4096, PROT_READ | PROT_WRITE);
  nmt_set_category(worker->category);
  for (int call = 0; call < 3000; ++call) {
    void** const slot = &worker->blocks[random_below(&worker->seed, COUNT_OF(worker->blocks))];
    const int frees = *slot != NULL;
    free(*slot);
    *slot = frees ? NULL : by_path(random_below(&worker->seed, 4096), worker->size);
    ++worker->counts[frees];
  }
  nmt_set_category(NMT_NO_CATEGORY);
  munmap(pages, 4 * 4096);
  return NULL;
}

static void* work_forever(void* worker) {
  for (pthread_t thread;;) {
    EXPECT(pthread_create(&thread, NULL, work_a_while, worker) == 0);
    pthread_join(thread, NULL);
  }
  return NULL;
}

int main(int argc, char** argv) {
  EXPECT(argc == 2);
  uint64_t* const counts = mmap(NULL, 64, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[1], O_RDWR), 0);
  EXPECT(counts != MAP_FAILED);
  static struct Worker workers[4];
  for (size_t i = 0; i < COUNT_OF(workers); ++i) {
    char name[] = {'v', 'i', 'c', 't', 'i', 'm', (char)('0' + i), '\0'};
    workers[i] = (struct Worker){counts + 2 * i, nmt_category_named(name), 100 * (i + 1), i};
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, work_forever, &workers[i]) == 0);
  }
  wait_at("work");
}
