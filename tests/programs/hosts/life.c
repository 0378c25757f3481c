// Hosts that allocate very early or very late, or that end in unusual ways.
#include <limits.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <time.h>

#include "host.h"

static void* g_early_block;
static pthread_key_t g_keys[40];

static void churn_a_little(void) { churn(20); }

// Each of these makes libc allocate under a lock of its own, before any constructor.
static void before_everything(int count, char** arguments, char**) {
  if (count < 2 || strcmp(arguments[1], "early") != 0) return;
  for (size_t i = 0; i < COUNT(g_keys); ++i) REQUIRE(pthread_key_create(&g_keys[i], free) == 0);
  for (int i = 0; i < 100; ++i) REQUIRE(atexit(churn_a_little) == 0);
  for (int i = 0; i < 100; ++i) REQUIRE(pthread_atfork(churn_a_little, churn_a_little, churn_a_little) == 0);
  g_early_block = filled(100);
}
__attribute__((used, section(".preinit_array"))) static void (*const kPreinit)(int, char**, char**) = before_everything;

static void* use_every_key(void* unused) {
  for (size_t i = 0; i < COUNT(g_keys); ++i) REQUIRE(pthread_setspecific(g_keys[i], filled(10)) == 0);
  return unused;
}

SCENARIO(early) {
  REQUIRE(g_early_block != NULL);
  free(g_early_block);
  join(start_thread(use_every_key, NULL));
  const pid_t child = fork();
  if (child == 0) exit(0);
  await_success(child);
}

static atomic_int g_destructor_calls;

static void destroy_and_come_again(void* block) {
  ++g_destructor_calls;
  free(block);
  churn(20);
  pthread_setspecific(g_keys[0], filled(10));
}

static void* set_key(void* unused) {
  pthread_setspecific(g_keys[0], filled(10));
  return unused;
}

SCENARIO(key_destructors) {
  REQUIRE(pthread_key_create(&g_keys[0], destroy_and_come_again) == 0);
  for (int i = 0; i < 20; ++i) join(start_thread(set_key, NULL));
  REQUIRE(g_destructor_calls == 20 * PTHREAD_DESTRUCTOR_ITERATIONS);
}

static sem_t g_notified;

static void resize_first(union sigval block) {
  free(used(realloc(block.sival_ptr, 90)));
  churn(100);
  sem_post(&g_notified);
}

// libc starts these threads without pthread_create, and their first call is not malloc.
SCENARIO(threads_of_libc) {
  REQUIRE(sem_init(&g_notified, 0, 0) == 0);
  for (int i = 0; i < 5; ++i) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = resize_first};
    event.sigev_value.sival_ptr = filled(100);
    timer_t timer = NULL;
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    REQUIRE(timer_settime(timer, 0, &(struct itimerspec){{0, 0}, {0, 1}}, NULL) == 0 && sem_wait(&g_notified) == 0);
  }
}

SCENARIO(exit_amid_threads) {
  static atomic_bool never;
  for (int i = 0; i < 4; ++i) start_thread(churn_until, &never);
  churn(2000);
}

static ssize_t write_by_allocating(void*, const char* text, size_t size) {
  churn(200);
  leave_mark();
  return write(STDOUT_FILENO, text, size);
}

// exit flushes streams after the last destructor and the last exit handler.
SCENARIO(after_destructors) {
  fputs("flushed at the very end\n", fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_by_allocating}));
  exit(0);
}

static void* outlive(void* main_thread) {
  join((pthread_t)main_thread);
  leave_mark();
  return NULL;
}

SCENARIO(main_thread_ends_first) {
  start_thread(outlive, (void*)pthread_self());
  pthread_exit(NULL);
}

SCENARIO(quick) {
  at_quick_exit(leave_mark);
  quick_exit(0);
}

SCENARIO(immediate) {
  leave_mark();
  _Exit(0);
}

SCENARIO(by_system_call) {
  leave_mark();
  syscall(SYS_exit_group, 0);
}

// None of the allocator's functions is a cancellation point.
static void* allocate_while_cancelled(void* reached_end) {
  pthread_cancel(pthread_self());
  churn(2000);
  free(filled(40 << 20));
  *(int*)reached_end = 1;
  pthread_testcancel();
  return NULL;
}

SCENARIO(pending_cancellation) {
  int reached_end = 0;
  REQUIRE(join(start_thread(allocate_while_cancelled, &reached_end)) == PTHREAD_CANCELED && reached_end);
}
