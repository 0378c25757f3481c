// Hosts that are short of address space, file size, descriptors or disk.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "host.h"

enum { kMiB = 1 << 20 };

static void set_limit(int resource, rlim_t value) { REQUIRE(setrlimit(resource, &(struct rlimit){value, value}) == 0); }

static void* untouched(size_t size) {
  void* const block = used(malloc(size));
  REQUIRE(block != NULL);
  return block;
}

static void fork_and_churn(void) {
  const pid_t child = fork();
  churn(500);
  if (child == 0) _exit(0);
  await_success(child);
}

// The next three are run within 1 GiB.
SCENARIO(needs_half) {
  free(untouched(512 * kMiB));
  void* blocks[512];
  for (size_t i = 0; i < COUNT(blocks); ++i) blocks[i] = untouched(kMiB);
  REQUIRE(used(malloc(600 * kMiB)) == NULL && errno == ENOMEM);
  fork_and_churn();
  for (size_t i = 0; i < COUNT(blocks); ++i) free(blocks[i]);
}

SCENARIO(maps_what_it_freed) {
  free(untouched(700 * kMiB));
  void* const mapping = mmap(NULL, 700 * kMiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(mapping != MAP_FAILED && munmap(mapping, 700 * kMiB) == 0);
}

SCENARIO(grows_one_block) {
  char* block = strdup("kept");
  for (size_t size = kMiB; size <= 800 * kMiB; size += size / 2) {
    char* const grown = realloc(block, size);
    REQUIRE(grown != NULL);
    block = grown;
  }
  REQUIRE(strcmp(block, "kept") == 0);
  free(block);
}

// The program break is the host's, also when nothing can be mapped.
SCENARIO(owns_the_break) {
  set_limit(RLIMIT_AS, 64 * kMiB);
  void* const before = sbrk(0);
  while (used(malloc(4000)) != NULL) {
  }
  printf("%d\n", sbrk(0) == before);
}

SCENARIO(limits_itself) {
  set_limit(RLIMIT_AS, 256 * kMiB);
  free(untouched(160 * kMiB));
  fork_and_churn();
}

SCENARIO(runs_dry) {
  set_limit(RLIMIT_AS, 128 * kMiB);
  struct Link {
    struct Link* older;
  }* newest = NULL;
  for (size_t size = kMiB; size >= 4096; size /= 16) {
    for (struct Link* block = NULL; (block = malloc(size)) != NULL; newest = block) block->older = newest;
    REQUIRE(errno == ENOMEM);
  }
  const pid_t child = fork();
  for (struct Link* older = NULL; newest != NULL; newest = older) {
    older = newest->older;
    free(newest);
  }
  churn(100);
  if (child == 0) _exit(0);
  await_success(child);
}

SCENARIO(is_past_its_limit) {
  churn(500);
  struct rlimit limit;
  REQUIRE(getrlimit(RLIMIT_AS, &limit) == 0 && setrlimit(RLIMIT_AS, &(struct rlimit){kMiB, limit.rlim_max}) == 0);
  const pid_t child = fork();
  REQUIRE(setrlimit(RLIMIT_AS, &limit) == 0);
  if (child != 0) return await_success(child);
  leave_mark();
  _exit(0);
}

// Each path through these is a stack of its own.
__attribute__((noinline)) static void spread(int depth) {
  if (depth == 0) return free(filled(10));
  spread(depth - 1);
  used(NULL);
  spread(depth - 1);
  used(NULL);
}

SCENARIO(forbids_itself_files) {
  set_limit(RLIMIT_FSIZE, 0);
  set_limit(RLIMIT_NOFILE, 0);
  spread(10);
}

// Arguments: FSIZE or NOFILE.
SCENARIO(forbids_files_and_forks) {
  set_limit(strcmp(g_arguments[0], "FSIZE") == 0 ? RLIMIT_FSIZE : RLIMIT_NOFILE, 0);
  fork_and_churn();
  fork_and_churn();
}

// Locked pages cannot be given back, and so do not come back as zeros.
SCENARIO(locks_its_memory) {
  REQUIRE(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
  for (int round = 0; round < 4; ++round) {
    char* const block = used(calloc(10, kMiB));
    REQUIRE(block[0] == 0 && memcmp(block, block + 1, 10 * kMiB - 1) == 0);
    free(used(memset(block, 1, 10 * kMiB)));
  }
  fork_and_churn();
}

// Arguments: a file to make on a small disk.
SCENARIO(fills_the_disk) {
  static const char kZeros[4096];
  const int file = open(g_arguments[0], O_WRONLY | O_CREAT, 0600);
  while (write(file, kZeros, sizeof kZeros) > 0) {
  }
  REQUIRE(errno == ENOSPC);
  spread(12);
  fork_and_churn();
}

// Run under a ceiling of 4 MiB.
SCENARIO(meets_ceiling_and_guard) {
  fork_and_churn();
  if (used(malloc(8 * kMiB)) == NULL) say("refused\n");
  char* const block = filled(24);
  block[24] = 0;
  free(used(block));
}
