// Damages the heap on purpose.
// flags: -fno-builtin -Wno-use-after-free -Wno-free-nonheap-object
#include <malloc.h>
#include <sys/mman.h>

#include "case.h"

static size_t filled_part(size_t size) { return size < MIB ? size : MIB; }

FRAME char* new_block(size_t size, size_t alignment) {
  char* const block = alignment != 0 ? memalign(alignment, size) : malloc(size);
  return kept(memset(block, 'r', filled_part(size)));
}
FRAME void drop_block(void* block) {
  free(block);
  KEEP(0);
}
FRAME void drop_first(void* block) {
  free(block);
  KEEP(1);
}
FRAME void* grow_block(void* block, size_t size) { return kept(realloc(block, size)); }
FRAME void other_work(size_t blocks, size_t size) {
  while (blocks-- > 0) free(kept(malloc(size)));
}

// Each of these damages the block and lets go of it, and returns the offset that the report should give.
static long overflow(char* block, long size) {
  block[size] = '\0';
  drop_block(block);
  return size;
}
static long overflow_then_realloc(char* block, long size) {
  block[size] = 'x';
  char* const grown = grow_block(block, size + 1);
  EXPECT(is_all(grown, filled_part(size), 'r'));
  drop_block(grown);
  return size;
}
static long underflow(char* block, long size) {
  block[-1] = size % 2 == 0 ? '\0' : 'x';
  drop_block(block);
  return -1;
}
static long word_underflow(char* block, long size) {
  memset(block - 8, (int)size % 2, 8);
  drop_block(block);
  return -8;
}
static long far_underflow(char* block, long size) {
  block[size % 8 - 16] ^= 0x55;
  drop_block(block);
  return size % 8 - 16;
}
// The header may now name another real site.
static long site_underflow(char* block, long size) {
  block[-11] ^= (char)(2 << size % 3);
  drop_block(block);
  return -11;
}
static long double_free(char* block, long size) {
  drop_first(block);
  drop_block(block);
  return 0 * size;
}
static long late_double_free(char* block, long size) {
  void* others[100];
  for (size_t i = 0; i < COUNT_OF(others); ++i) others[i] = malloc(size);
  drop_first(block);
  for (size_t i = 0; i < COUNT_OF(others); ++i) free(others[i]);
  drop_block(block);
  return 0;
}
static void* drop_elsewhere(void* block) {
  drop_first(block);
  return NULL;
}
static long remote_double_free(char* block, long size) {
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, drop_elsewhere, block) == 0 && pthread_join(thread, NULL) == 0);
  drop_block(block);
  return 0 * size;
}
static long triple_free(char* block, long size) {
  const long offset = double_free(block, size);
  drop_block(block);
  return offset;
}
static long realloc_after_free(char* block, long size) {
  drop_first(block);
  EXPECT(grow_block(block, size + 1) == NULL);
  return 0;
}
static long interior_free(char* block, long size) {
  drop_block(block + size / 2 + 1);
  drop_block(block);
  return size / 2 + 1;
}
static long write_after_free(char* block, long size) {
  drop_first(block);
  block[size / 2] = size > 64 * MIB ? 'x' : '\0';
  other_work(2, MIB);
  return size / 2;
}

static void in_every_shape(long (*fault)(char*, long)) {
  static const size_t kLarger[] = {127, 1000, 4096, 8191, 8192, 8193, 14320, 16384, 100001, 2 * MIB + 7, 65 * MIB};
  static const size_t kAlignments[] = {0, 32, 4096};
  for (size_t step = 0; step < 34 + COUNT_OF(kLarger); ++step) {
    const size_t size = step < 34 ? step : kLarger[step - 34];
    for (size_t i = 0; i < COUNT_OF(kAlignments); ++i) {
      const long offset = fault(new_block(size, kAlignments[i]), (long)size);
      dprintf(STDOUT_FILENO, "%zu %ld\n", size, offset);
    }
  }
}

// sweep FAULT: that fault on blocks of many sizes and alignments. Prints "SIZE OFFSET" for each.
static void sweep(char** arguments) {
#define SWEEP(fault) \
  if (strcmp(arguments[0], #fault) == 0) in_every_shape(fault)
  SWEEP(overflow);
  SWEEP(overflow_then_realloc);
  SWEEP(underflow);
  SWEEP(word_underflow);
  SWEEP(far_underflow);
  SWEEP(site_underflow);
  SWEEP(double_free);
  SWEEP(late_double_free);
  SWEEP(remote_double_free);
  SWEEP(triple_free);
  SWEEP(realloc_after_free);
  SWEEP(interior_free);
  SWEEP(write_after_free);
}

// Every byte that text can hold, and 0xff, at each of the guard's 16 places and just before the block. Prints how many.
static void every_value(char** /*arguments*/) {
  int faults = 0;
  for (int value = -1; value < 0xf5; ++value) {
    for (int before = 0; before < 2; ++before, ++faults) {
      char* const block = new_block(value & 15, 0);
      block[before ? -1 : value & 15] = (char)value;
      drop_block(block);
    }
  }
  dprintf(STDOUT_FILENO, "%d\n", faults);
}

// Frees and resizes what malloc never gave out. Prints how many calls that were.
static void wild(char** arguments) {
  static _Alignas(16) char global[64];
  _Alignas(16) char local[64] = {0};
  const size_t page = 4096;
  char* const pages = mmap(NULL, 4 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + page, page, PROT_READ | PROT_WRITE);
  munmap(pages + 3 * page, page);
  char* const guarded = new_block(3 * page, page);
  mprotect(guarded + page, page, PROT_NONE);
  char* const block = new_block(100, 0);
  // A block's bytes, with its header and guard, are no block anywhere else.
  char* const copy = memcpy(new_block(256, 0), block - 16, 128);
  void* const pointers[] = {(void*)1,
                            (void*)16,
                            (void*)4096,
                            (void*)-16,
                            MAP_FAILED,
                            (void*)0x7ffffffffff0,
                            (void*)0x800000000000,
                            (void*)0xdeadbeefdeadbee0,
                            global + 32,
                            local + 32,
                            arguments[-1],
                            (void*)"text",
                            (void*)wild,
                            stdout,
                            &errno,
                            pages + 16,
                            pages + page,
                            pages + page + 64,
                            pages + 2 * page,
                            pages + 3 * page + 16,
                            guarded + page,
                            guarded + 2 * page + 64,
                            block + ((size_t)1 << 44),
                            copy + 16};
  for (size_t i = 0; i < COUNT_OF(pointers); ++i) {
    EXPECT(malloc_usable_size(pointers[i]) == 0 && grow_block(pointers[i], 10) == NULL);
    drop_block(pointers[i]);
  }
  dprintf(STDOUT_FILENO, "%zu\n", 2 * COUNT_OF(pointers));
}

// spill LENGTH: text runs that far past a block's end, over its neighbours. Then all are freed, the highest first.
static void spill(char** arguments) {
  char* blocks[64];
  for (size_t i = 0; i < COUNT_OF(blocks); ++i) {
    char* const block = new_block(200, 0);
    size_t place = i;
    for (; place > 0 && blocks[place - 1] < block; --place) blocks[place] = blocks[place - 1];
    blocks[place] = block;
  }
  memset(blocks[32], 'x', 200 + number(arguments[0]));
  for (size_t i = 0; i < COUNT_OF(blocks); ++i) drop_block(blocks[i]);
}

// Frees a block again when its memory, header and all, lies inside a newer and larger one.
static void built_over(char** /*arguments*/) {
  char* blocks[16];
  for (size_t i = 0; i < COUNT_OF(blocks); ++i) blocks[i] = new_block(300000, 0);
  for (size_t i = 0; i < COUNT_OF(blocks); ++i) drop_first(blocks[i]);
  const size_t size = 900000;
  const uintptr_t newer = (uintptr_t)kept(memset(malloc(size), 'x', size));
  for (size_t i = 0; i < COUNT_OF(blocks); ++i) {
    if ((uintptr_t)blocks[i] > newer && (uintptr_t)blocks[i] < newer + size) drop_block(blocks[i]);
  }
}

// keep COUNT: damages that many blocks at either end, works on, and frees them only after it has stopped at "worked".
static void keep(char** arguments) {
  const size_t count = number(arguments[0]);
  char** const blocks = (char**)malloc(count * sizeof *blocks);
  for (size_t i = 0; i < count; ++i) blocks[i] = new_block(i % 2 == 0 ? i : 100 * KIB, i % 3 == 0 ? 64 : 0);
  for (size_t i = 0; i < count; ++i) blocks[i][i % 2 == 0 ? (long)i : -1] = '\0';
  other_work(3000, 100);
  wait_at("worked");
  for (size_t i = 0; i < count; ++i) drop_block(blocks[i]);
}

// A write after free, and an overflow of a block that is never freed, just before the exit.
static void at_the_end(char** /*arguments*/) {
  char* const freed = new_block(10, 0);
  char* const live = new_block(20, 0);
  drop_first(freed);
  freed[3] = live[20] = '\0';
}

MAIN_WITH_MODES(MODE(sweep), MODE(every_value), MODE(wild), MODE(spill), MODE(built_over), MODE(keep), MODE(at_the_end))
