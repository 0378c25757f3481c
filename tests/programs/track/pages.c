// Mappings and thread stacks.
#include <fcntl.h>
#include <sys/mman.h>
#include <threads.h>

#include "case.h"
#include "nmt/nmt.h"

enum { kPage = 4096, kPages = 256, kOwners = 3, kOpen = PROT_READ | PROT_WRITE };
enum { kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS };

// Far from where the kernel puts mappings, so that nothing else moves into the holes.
static char* const kArea = (char*)((size_t)1 << 38);

struct Page {
  int owner;  // from 1; zero where nothing is mapped
  int is_open;
};
static struct Page g_shadow[kPages];

static char* address_of(size_t page) { return kArea + page * kPage; }
static void set_pages(size_t first, size_t count, struct Page page) {
  while (count-- > 0) g_shadow[first + count] = page;
}
static size_t mapped_from(size_t first, size_t most) {
  size_t count = 0;
  while (count < most && g_shadow[first + count].owner != 0) ++count;
  return count;
}

static void change_pages(uint64_t* seed) {
  const size_t first = random_below(seed, kPages);
  const size_t count = 1 + random_below(seed, kPages - first < 24 ? kPages - first : 24);
  const size_t size = count * kPage - random_below(seed, kPage);
  const struct Page fresh = {1 + (int)random_below(seed, kOwners), (int)random_below(seed, 2)};
  const int protection = fresh.is_open ? kOpen : PROT_NONE;
  const size_t mapped = mapped_from(first, count);
  const size_t source = random_below(seed, kPages);
  nmt_set_category(nmt_category_named((const char[]){'o', 'w', 'n', 'e', 'r', (char)('0' + fresh.owner), '\0'}));
  switch (random_below(seed, 4)) {
    case 0:
      EXPECT(mmap(address_of(first), size, protection, kAnonymous | MAP_FIXED, -1, 0) != MAP_FAILED);
      return set_pages(first, count, fresh);
    case 1: EXPECT(munmap(address_of(first), size) == 0); return set_pages(first, count, (struct Page){0});
    case 2:
      // At a hole the kernel fails, and keeps what it has changed before it.
      EXPECT((mprotect(address_of(first), size, protection) == 0) == (mapped == count));
      for (size_t page = first; page < first + mapped; ++page) g_shadow[page].is_open = fresh.is_open;
      return;
    default:
      if (g_shadow[source].owner == 0 || source - first < count) return;
      EXPECT(mremap(address_of(source), kPage, size, MREMAP_MAYMOVE | MREMAP_FIXED, address_of(first)) != MAP_FAILED);
      set_pages(first, count, (struct Page){fresh.owner, g_shadow[source].is_open});
      return set_pages(source, 1, (struct Page){0});
  }
}

// model SEED: random calls. Stops ten times at "pages", with the reserved and committed bytes of owner1 to owner3.
static void model(char** arguments) {
  uint64_t seed = number(arguments[0]);
  for (int stop = 0; stop < 10; ++stop) {
    for (int call = 0; call < 500; ++call) change_pages(&seed);
    int reserved[kOwners + 1] = {0}, committed[kOwners + 1] = {0};
    for (const struct Page* page = g_shadow; page < g_shadow + kPages; ++page) {
      reserved[page->owner] += kPage;
      committed[page->owner] += page->is_open * kPage;
    }
    char text[128];
    snprintf(text, sizeof text, "pages %d %d %d %d %d %d", reserved[1], committed[1], reserved[2], committed[2],
             reserved[3], committed[3]);
    wait_at(text);
  }
}

static void map_as(const char* category, int protection, int flags, int file) {
  nmt_set_category(nmt_category_named(category));
  EXPECT(mmap(NULL, MIB, protection, flags, file, 0) != MAP_FAILED);
}

static void files(char** /*arguments*/) {
  const int on_disk = open("/proc/self/exe", O_RDONLY);
  const int in_memory = memfd_create("pages", 0);
  map_as("read", PROT_READ, MAP_PRIVATE, on_disk);
  map_as("copied", kOpen, MAP_PRIVATE, on_disk);
  map_as("memfd", kOpen, MAP_SHARED, in_memory);
  map_as("shared", kOpen, MAP_SHARED | MAP_ANONYMOUS, -1);
}

static pthread_barrier_t g_barrier;

static void* dig(void* argument) {
  char deep[512 * KIB];
  KEEP(memset(deep, 1, sizeof deep));
  pthread_barrier_wait(&g_barrier);
  pthread_barrier_wait(&g_barrier);
  return argument;
}

FRAME void start_digger(pthread_t* thread, void* own_stack) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 4 * MIB);
  if (own_stack != NULL) pthread_attr_setstack(&attributes, own_stack, 4 * MIB);
  EXPECT(pthread_create(thread, &attributes, dig, NULL) == 0);
}

// Three stacks of 4 MiB from libc and one from malloc, each used 512 KiB deep.
static void stacks(char** /*arguments*/) {
  pthread_t threads[4];
  pthread_barrier_init(&g_barrier, NULL, 5);
  for (int i = 0; i < 4; ++i) start_digger(&threads[i], i == 3 ? malloc(4 * MIB) : NULL);
  pthread_barrier_wait(&g_barrier);
  wait_at("running");
  pthread_barrier_wait(&g_barrier);
  for (int i = 1; i < 4; ++i) pthread_join(threads[i], NULL);
  wait_at("one_left");
  pthread_join(threads[0], NULL);
}

static int end_with(void* result) { return *(int*)result; }

FRAME void start_c11_thread(thrd_t* thread, int* result) {
  EXPECT(thrd_create(thread, end_with, result) == thrd_success);
}

static void c11(char** /*arguments*/) {
  thrd_t thread;
  int given = -7, returned = 0;
  start_c11_thread(&thread, &given);
  wait_at("started");
  EXPECT(thrd_join(thread, &returned) == thrd_success && returned == given);
}

MAIN_WITH_MODES(MODE(model), MODE(files), MODE(stacks), MODE(c11))
