// Threads that race for the room under a ceiling on the category `pool`.
#include <stdatomic.h>
#include <sys/mman.h>

#include "case.h"
#include "nmt/nmt.h"

enum { kThreads = 8, kPage = 4096 };

static size_t g_ceiling;
static size_t g_size;
static atomic_size_t g_held;
static pthread_barrier_t g_barrier;

struct Link {
  struct Link* next;
};

static void enter_pool(void) { nmt_set_category(nmt_category_named("pool")); }

static struct Link* take(int maps) {
  if (!maps) return malloc(g_size);
  void* const pages = mmap(NULL, g_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages != MAP_FAILED ? pages : NULL;
}

// Nothing is freed until all were refused, so each refusal must find the pool full.
static void* fill_and_empty(void* index) {
  static struct Link* lists[kThreads];
  const size_t self = (size_t)index;
  const size_t neighbour = (self + 2) % kThreads;
  const int maps = g_size % kPage == 0 && self % 2 == 0;
  enter_pool();
  for (int round = 0; round < 20; ++round) {
    lists[self] = NULL;
    for (struct Link* link; (link = take(maps)) != NULL; lists[self] = link) {
      link->next = lists[self];
      EXPECT((g_held += g_size) <= g_ceiling);
    }
    pthread_barrier_wait(&g_barrier);
    EXPECT(g_held + g_size > g_ceiling);
    pthread_barrier_wait(&g_barrier);
    for (struct Link *link = lists[neighbour], *next; link != NULL; link = next) {
      next = link->next;
      g_held -= g_size;
      maps ? (void)munmap(link, g_size) : free(link);
    }
    pthread_barrier_wait(&g_barrier);
  }
  return NULL;
}

// fill CEILING SIZE
static void fill(char** arguments) {
  g_ceiling = number(arguments[0]);
  g_size = number(arguments[1]);
  pthread_barrier_init(&g_barrier, NULL, kThreads);
  on_threads(kThreads, fill_and_empty);
}

// Each thread keeps to its share, and mostly uses all of it.
static void* churn_in_share(void* index) {
  uint64_t seed = (uint64_t)index;
  void* blocks[16] = {0};
  size_t sizes[16] = {0};
  size_t room = g_ceiling / kThreads;
  enter_pool();
  for (int call = 0; call < 20000; ++call) {
    const size_t slot = random_below(&seed, COUNT_OF(blocks));
    room += sizes[slot];
    sizes[slot] = call % 2 == 0 ? room : random_below(&seed, room + 1);
    room -= sizes[slot];
    if (call % 3 != 0 || sizes[slot] == 0) {
      free(blocks[slot]);
      blocks[slot] = NULL;
    }
    EXPECT((blocks[slot] = realloc(blocks[slot], sizes[slot])) != NULL);
  }
  return NULL;
}

// share CEILING
static void share(char** arguments) {
  g_ceiling = number(arguments[0]);
  on_threads(kThreads, churn_in_share);
}

static void* churn_then_rest(void* index) {
  enter_pool();
  for (int call = 0; call < 5000; ++call) free(kept(malloc(1 + call % 3000)));
  pthread_barrier_wait(&g_barrier);
  if (index == NULL) {
    void* const all = kept(malloc(g_ceiling));
    EXPECT(all != NULL && kept(malloc(1)) == NULL);
    free(all);
  }
  pthread_barrier_wait(&g_barrier);
  return NULL;
}

// rest CEILING: one thread takes all the room, while the others sleep on what they were promised.
static void rest(char** arguments) {
  g_ceiling = number(arguments[0]);
  pthread_barrier_init(&g_barrier, NULL, kThreads);
  on_threads(kThreads, churn_then_rest);
}

static void* climb_together(void* index) {
  void* blocks[1000];
  enter_pool();
  for (size_t i = 0; i < COUNT_OF(blocks); ++i) blocks[i] = kept(malloc(1000));
  pthread_barrier_wait(&g_barrier);
  for (size_t i = 0; i < COUNT_OF(blocks); ++i) free(blocks[i]);
  return index;
}

// The pool's peak is 8,000,000 bytes.
static void climb(char** /*arguments*/) {
  pthread_barrier_init(&g_barrier, NULL, kThreads);
  on_threads(kThreads, climb_together);
}

MAIN_WITH_MODES(MODE(fill), MODE(share), MODE(rest), MODE(climb))
