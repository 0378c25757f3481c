// What the programs of this folder share.
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// NOLINTBEGIN(modernize-use-nullptr): this is C too.

// A function that keeps its own frame and its name.
#ifdef __clang__
#define FRAME static __attribute__((noinline))
#else
#define FRAME static __attribute__((noipa))
#endif
// Keeps an allocation from being optimised away, and the call before it from becoming a jump.
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])

#define EXPECT(condition) expect((condition) ? 1 : 0, #condition, __LINE__)
static inline void expect(int holds, const char* condition, int line) {
  if (holds) return;
  dprintf(STDERR_FILENO, "line %d: not true: %s\n", line, condition);
  _exit(1);
}

static inline void* kept(void* block) {
  __asm__ volatile("" : "+r"(block) : : "memory");
  return block;
}

// SplitMix64.
static inline uint64_t random_below(uint64_t* state, uint64_t bound) {
  uint64_t word = *state += 0x9e3779b97f4a7c15;
  word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
  word = (word ^ word >> 27) * 0x94d049bb133111eb;
  return (word ^ word >> 31) % bound;
}

// Prints "at TEXT", and waits for one byte of input or its end. Allocates nothing.
static inline void wait_at(const char* text) {
  char line[256];
  const int size = snprintf(line, sizeof line, "at %s\n", text);
  EXPECT(write(STDOUT_FILENO, line, size) == size);
  EXPECT(read(STDIN_FILENO, line, 1) >= 0);
}

struct Mode {
  const char* name;
  void (*run)(char** arguments);
};
// clang-format off
#define MODE(function) {#function, function}
// clang-format on

// Runs the mode that the first argument names, with the arguments after it.
static inline int run_mode(const struct Mode* modes, size_t count, char** argv) {
  for (size_t i = 0; argv[1] != NULL && i < count; ++i) {
    if (strcmp(argv[1], modes[i].name) != 0) continue;
    modes[i].run(argv + 2);
    return 0;
  }
  return 2;
}
#define MAIN_WITH_MODES(...)                          \
  int main(int argc, char** argv) {                   \
    static const struct Mode modes[] = {__VA_ARGS__}; \
    (void)argc;                                       \
    return run_mode(modes, COUNT_OF(modes), argv);    \
  }

// Digits, and then maybe k or m.
static inline size_t number(const char* text) {
  char* unit = NULL;
  const size_t value = strtoull(text, &unit, 0);
  return value * (*unit == 'k' ? KIB : *unit == 'm' ? MIB : 1);
}

static inline int is_all(const char* bytes, size_t size, char value) {
  return size == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

// Runs `work` on that many threads at once, each with its number, and waits for all.
static inline void on_threads(size_t count, void* (*work)(void*)) {
  pthread_t threads[64];
  for (size_t i = 0; i < count; ++i) EXPECT(pthread_create(&threads[i], NULL, work, (void*)i) == 0);
  for (size_t i = 0; i < count; ++i) pthread_join(threads[i], NULL);
}

// NOLINTEND(modernize-use-nullptr)
