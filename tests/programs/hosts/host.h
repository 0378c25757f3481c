// What the small hosts share. `PROGRAM NAME` runs SCENARIO(NAME), and then leaves a block for the test to find.
#pragma once

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mark.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define REQUIRE(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))

static inline _Noreturn void fail(const char* file, int line, const char* condition) {
  dprintf(STDOUT_FILENO, "%s:%d: not so: %s (errno %d)\n", file, line, condition, errno);
  _exit(99);
}

// Unbuffered, so that a fork does not repeat it.
static inline void say(const char* line) { REQUIRE(write(STDOUT_FILENO, line, strlen(line)) >= 0); }

static inline void* filled(size_t size) {
  void* const block = malloc(size);
  REQUIRE(block != NULL);
  return used(memset(block, (int)size, size));
}

// Small, large, aligned and resized blocks, each checked before it goes.
static inline void churn(int rounds) {
  for (int round = 0; round < rounds; ++round) {
    const size_t size = 1 + (size_t)round * 7919 % (round % 16 == 15 ? 70000 : 600);
    unsigned char* const block = realloc(filled(size), 2 * size);
    void* const aligned = used(aligned_alloc(64, 64));
    REQUIRE(block != NULL && aligned != NULL && block[size - 1] == (unsigned char)size);
    free(block);
    free(aligned);
  }
}

static inline pthread_t start_thread(void* (*routine)(void*), void* argument) {
  pthread_t thread = 0;
  REQUIRE(pthread_create(&thread, NULL, routine, argument) == 0);
  return thread;
}

static inline void* join(pthread_t thread) {
  void* result = NULL;
  REQUIRE(pthread_join(thread, &result) == 0);
  return result;
}

static inline void* churn_until(void* stop) {
  while (!atomic_load((atomic_bool*)stop)) churn(32);
  return NULL;
}

// Runs `work` while two other threads allocate.
static inline void amid_churn(void (*work)(void)) {
  atomic_bool stop = 0;
  const pthread_t threads[] = {start_thread(churn_until, &stop), start_thread(churn_until, &stop)};
  work();
  stop = 1;
  for (size_t i = 0; i < COUNT(threads); ++i) join(threads[i]);
}

static inline void await_success(pid_t child) {
  int status = -1;
  REQUIRE(child > 0 && waitpid(child, &status, __WALL) == child);
  REQUIRE(status == 0);
}

static inline void handle(int number, void (*handler)(int)) {
  const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK | SA_RESTART};
  REQUIRE(sigaction(number, &action, NULL) == 0);
}

// The program's own path, and then what follows the scenario's name.
static const char* g_program;
static char** g_arguments;

struct Scenario {
  const char* name;
  void (*run)(void);
};
#define SCENARIO(name)                                                                                   \
  static void name(void);                                                                                \
  __attribute__((used, section("scenarios"))) static const struct Scenario name##_entry = {#name, name}; \
  static void name(void)

extern const struct Scenario __start_scenarios[], __stop_scenarios[];

int main(int count, char** arguments) {
  REQUIRE(count >= 2);
  g_program = arguments[0];
  g_arguments = arguments + 2;
  const struct Scenario* scenario = __start_scenarios;
  while (scenario != __stop_scenarios && strcmp(scenario->name, arguments[1]) != 0) ++scenario;
  REQUIRE(scenario != __stop_scenarios);
  scenario->run();
  leave_mark();
  return 0;
}
