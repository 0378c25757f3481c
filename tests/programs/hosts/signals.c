// Hosts whose signals arrive in the middle of malloc.
#include <execinfo.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "host.h"

static int g_wanted_ticks;
static atomic_int g_ticks;
static void (*g_on_tick)(void);

// Set anew after each tick, so that a slow handler cannot starve its thread.
static void set_timer(void) { REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 100}}, NULL) == 0); }

static void tick(int) {
  const int error = errno;
  g_on_tick();
  if (++g_ticks < g_wanted_ticks) set_timer();
  errno = error;
}

static void churn_through_ticks(void) {
  handle(SIGALRM, tick);
  set_timer();
  while (g_ticks < g_wanted_ticks) churn(200);
}

static void plan_ticks(int count, void (*on_tick)(void)) {
  g_wanted_ticks = count;
  g_on_tick = on_tick;
}

static void take_backtrace(void) {
  void* frames[64];
  REQUIRE(backtrace(frames, COUNT(frames)) > 1);
}

SCENARIO(profiler) {
  // The first one loads a library.
  take_backtrace();
  plan_ticks(200, take_backtrace);
  amid_churn(churn_through_ticks);
}

static void allocate_and_hold(void) {
  static _Thread_local void* held;
  free(held);
  held = filled(g_ticks % 2 == 0 ? 100 : 50000);
  churn(16);
}

// glibc's own malloc survives these three only by luck.
SCENARIO(handler_allocates) {
  plan_ticks(200, allocate_and_hold);
  amid_churn(churn_through_ticks);
}

static void allocate_briefly(void) { free(filled(50000)); }

// A ceiling of 10 MiB has room for both at any moment.
SCENARIO(handler_beside_large_block) {
  plan_ticks(8000, allocate_briefly);
  handle(SIGALRM, tick);
  set_timer();
  while (g_ticks < g_wanted_ticks) {
    void* volatile block = malloc(6 << 20);
    REQUIRE(block != NULL);
    free(block);
  }
}

// As a crash reporter does.
static void fork_and_wait(void) {
  const pid_t child = fork();
  if (child == 0) {
    churn(16);
    _exit(0);
  }
  await_success(child);
}

SCENARIO(handler_forks) {
  plan_ticks(20, fork_and_wait);
  churn_through_ticks();
}

static void exit_at_last_tick(void) {
  if (g_ticks + 1 < g_wanted_ticks) return;
  leave_mark();
  exit(0);
}

SCENARIO(handler_exits) {
  plan_ticks(50, exit_at_last_tick);
  amid_churn(churn_through_ticks);
}

static sem_t g_suspended, g_resume;

static void stay_suspended(int) {
  sem_post(&g_suspended);
  while (sem_wait(&g_resume) != 0) {
  }
  sem_post(&g_suspended);
}

// Large blocks keep it in the tracker's shared accounts.
static void* mutate_until(void* stop) {
  while (!*(atomic_bool*)stop) {
    for (int round = 0; round < 50; ++round) {
      void* volatile block = malloc(100000);
      free(block);
    }
    churn(1);
  }
  return NULL;
}

// A collector parks threads wherever they are, and then maps and protects its heap, for which glibc takes no lock.
SCENARIO(stops_the_world) {
  atomic_bool stop = 0;
  REQUIRE(sem_init(&g_suspended, 0, 0) == 0 && sem_init(&g_resume, 0, 0) == 0);
  handle(SIGUSR1, stay_suspended);
  const pthread_t mutator = start_thread(mutate_until, &stop);
  for (size_t size = 4096; size < 100 * 4096; size += 4096) {
    REQUIRE(pthread_kill(mutator, SIGUSR1) == 0 && sem_wait(&g_suspended) == 0);
    void* const heap = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(heap, size, PROT_READ | PROT_WRITE) == 0 && munmap(heap, size) == 0);
    REQUIRE(sem_post(&g_resume) == 0 && sem_wait(&g_suspended) == 0);
    churn(20);
  }
  stop = 1;
  join(mutator);
}

static char* g_protected;

static void open_page(int) { REQUIRE(mprotect(g_protected, getpagesize(), PROT_READ | PROT_WRITE) == 0); }

SCENARIO(write_barrier) {
  g_protected = aligned_alloc(getpagesize(), getpagesize());
  handle(SIGSEGV, open_page);
  for (int round = 0; round < 20; ++round) {
    REQUIRE(mprotect(g_protected, getpagesize(), PROT_NONE) == 0);
    churn(20);
    *(volatile char*)g_protected = 1;
  }
  free(g_protected);
}
