// churn SECONDS THREADS FIRST OTHER: short-lived threads that load and unload two libraries, and free each other's
// blocks. It takes at least that long, and stops at "tenth" after each tenth of the threads.
#include <dlfcn.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>

#include "case.h"

enum { kAtOnce = 4 };

static char** g_libraries;
static _Atomic(void*) g_passed[256];
static atomic_size_t g_born;
static sem_t g_done;

FRAME void* live_briefly(void* argument) {
  uint64_t seed = g_born++;
  void* const library = seed % 5 == 0 ? dlopen(g_libraries[seed % 2], RTLD_NOW) : NULL;
  void* (*const allocate)(size_t) = library != NULL ? dlsym(library, "plugin_allocate") : malloc;
  for (int call = 0; call < 100; ++call) {
    void* const block = allocate(random_below(&seed, call == 0 ? 64 * KIB : 2 * KIB));
    free(atomic_exchange(&g_passed[random_below(&seed, COUNT_OF(g_passed))], block));
  }
  munmap(mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 8192);
  if (library != NULL) dlclose(library);
  sem_post(&g_done);
  return argument;
}

static void one_wave(void) {
  pthread_t threads[kAtOnce];
  for (int i = 0; i < kAtOnce; ++i) EXPECT(pthread_create(&threads[i], NULL, live_briefly, NULL) == 0);
  for (int i = 0; i < kAtOnce; ++i) EXPECT((i == 0 ? pthread_detach(threads[i]) : pthread_join(threads[i], NULL)) == 0);
  for (int i = 0; i < kAtOnce; ++i) sem_wait(&g_done);
}

int main(int argc, char** argv) {
  EXPECT(argc == 5);
  const size_t waves = number(argv[2]) / kAtOnce;
  const long wave_ns = (long)(number(argv[1]) * 1000000000 / waves);
  g_libraries = argv + 3;
  sem_init(&g_done, 0, 0);
  struct timespec due;
  clock_gettime(CLOCK_MONOTONIC, &due);
  for (size_t wave = 1; wave <= waves; ++wave) {
    one_wave();
    due = (struct timespec){due.tv_sec + (due.tv_nsec + wave_ns) / 1000000000, (due.tv_nsec + wave_ns) % 1000000000};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    if (wave % (waves / 10) == 0) wait_at("tenth");
  }
}
