/* One heap fault for each mode, on a block of SIZE bytes (default 24) that new_record allocates.
 *
 *   gcc -O2 -g corrupt.c -o corrupt && nmt run [OPTIONS] -- ./corrupt MODE [SIZE]
 *
 *   MODE              KIND              found by, or with
 *   overflow          overflow          drop_record: a string's NUL lands one byte past the end
 *   overflow-realloc  overflow          grow_record
 *   overflow-kept     overflow          never freed: --verify-interval 100, or `nmt verify` after "ready PID"
 *   underflow         underflow         drop_record: one byte before the start
 *   double-free       double-free       drop_record
 *   double-free-late  double-free       drop_record, with 32 other frees between the two
 *   free-interior     invalid-free      drop_record (SIZE 2 or more)
 *   free-stack        invalid-free      drop_record
 *   free-global       invalid-free      drop_record
 *   write-after-free  write-after-free  --quarantine 4m, when the block leaves it (SIZE 1 or more)
 *   correct           none              fills all of malloc_usable_size, and exits 0
 *
 * Every report but invalid-free names new_record. The truth is the same at every SIZE, from 0 to blocks so large that
 * free gives them back to the kernel, and for aligned blocks. Stray bytes are mostly NUL or text, so a guard byte
 * that can take such a value misses real faults.
 */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FRAME static __attribute__((noipa))
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

char* record;
static _Alignas(16) char global[256];

FRAME char* new_record(size_t size) {
  char* block = malloc(size);
  KEEP(block);
  return memset(block, 'r', size);
}

// NOLINTNEXTLINE(bugprone-suspicious-realloc-usage): a refusal is what the case looks for.
FRAME void grow_record(size_t size) { record = realloc(record, size); }

FRAME void drop_record(char* block) {
  free(block);
  KEEP(0);
}

FRAME void poke(char* block, long offset, char value) { block[offset] = value; }

FRAME void other_work(int blocks) {
  while (blocks--) {
    void* block = malloc(4000);
    KEEP(block);
    free(block);
  }
}

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "";
  long size = argc > 2 ? strtol(argv[2], NULL, 10) : 24;
  _Alignas(16) char local[256] = {0};
  char* others[32];
  for (int i = 0; i < 32; i++) others[i] = malloc(size);
  record = new_record(size);

  if (!strcmp(mode, "overflow")) {
    poke(record, size, 0);
    drop_record(record);
  } else if (!strcmp(mode, "overflow-realloc")) {
    poke(record, size, 'x');
    grow_record(size + 100);
    drop_record(record);
  } else if (!strcmp(mode, "overflow-kept")) {
    poke(record, size, 'x');
    other_work(1000);
    printf("ready %d\n", getpid());
    fflush(stdout);
    while (getchar() != EOF) continue;
  } else if (!strcmp(mode, "underflow")) {
    poke(record, -1, 'x');
    drop_record(record);
  } else if (!strcmp(mode, "double-free")) {
    drop_record(record);
    drop_record(record);
  } else if (!strcmp(mode, "double-free-late")) {
    drop_record(record);
    for (int i = 0; i < 32; i++) drop_record(others[i]);
    drop_record(record);
    return 0;
  } else if (!strcmp(mode, "free-interior")) {
    drop_record(record + size / 2);
  } else if (!strcmp(mode, "free-stack")) {
    drop_record(local + 128);
  } else if (!strcmp(mode, "free-global")) {
    drop_record(global + 128);
  } else if (!strcmp(mode, "write-after-free")) {
    drop_record(record);
    poke(record, size / 2, 'x');
    other_work(4000);
  } else if (!strcmp(mode, "correct")) {
    memset(record, 'x', malloc_usable_size(record));
    drop_record(record);
  } else {
    fprintf(stderr, "usage: corrupt MODE [SIZE]; the modes are at the top of corrupt.c\n");
    return 2;
  }
  for (int i = 0; i < 32; i++) drop_record(others[i]);
  return 0;
}
