// steps STEP...: takes each argument as one call, and exits 1 at the first that does not end as it says.
//
//   malloc|calloc|memalign|realloc|map|reserve|remap SLOT SIZE     free|unmap SLOT       a SLOT is a letter
//   commit|keyed|uncommit|overlay|cut SLOT SIZE OFFSET             on a part of a mapping
//   thread SLOT SIZE, join SLOT      in CATEGORY      wait NAME    a leading "!" means that the call must be refused
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>

#include "case.h"
#include "nmt/nmt.h"

struct Slot {
  char* start;
  size_t size;
  pthread_t thread;
};

struct Step {
  char word[32];
  struct Slot* slot;
  size_t size;
  size_t offset;
};

enum { kOpen = PROT_READ | PROT_WRITE, kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS };

static int keep(const struct Step* step, void* start) {
  if (start == NULL || start == MAP_FAILED) return 0;
  *step->slot = (struct Slot){start, step->size};
  return 1;
}
static int keep_filled(const struct Step* step, void* block) {
  return keep(step, block != NULL ? memset(block, step->word[0], step->size) : NULL);
}
static char* part(const struct Step* step) { return step->slot->start + step->offset; }
static void* do_nothing(void* argument) { return argument; }

FRAME int do_malloc(const struct Step* step) { return keep_filled(step, malloc(step->size)); }
FRAME int do_calloc(const struct Step* step) { return keep_filled(step, calloc(step->size, 1)); }
FRAME int do_memalign(const struct Step* step) { return keep_filled(step, memalign(4096, step->size)); }
FRAME int do_realloc(const struct Step* step) { return keep_filled(step, realloc(step->slot->start, step->size)); }
FRAME int do_free(const struct Step* step) {
  EXPECT(malloc_usable_size(step->slot->start) == step->slot->size);
  EXPECT(is_all(step->slot->start, step->slot->size, step->word[0]));
  free(step->slot->start);
  return 1;
}

FRAME int do_map(const struct Step* step) { return keep(step, mmap(NULL, step->size, kOpen, kAnonymous, -1, 0)); }
FRAME int do_reserve(const struct Step* step) {
  return keep(step, mmap(NULL, step->size, PROT_NONE, kAnonymous, -1, 0));
}
FRAME int do_remap(const struct Step* step) {
  return keep(step, mremap(step->slot->start, step->slot->size, step->size, MREMAP_MAYMOVE));
}
FRAME int do_unmap(const struct Step* step) { return munmap(step->slot->start, step->slot->size) == 0; }
FRAME int do_commit(const struct Step* step) { return mprotect(part(step), step->size, kOpen) == 0; }
FRAME int do_keyed(const struct Step* step) { return pkey_mprotect(part(step), step->size, kOpen, -1) == 0; }
FRAME int do_uncommit(const struct Step* step) { return mprotect(part(step), step->size, PROT_NONE) == 0; }
FRAME int do_cut(const struct Step* step) { return munmap(part(step), step->size) == 0; }
FRAME int do_overlay(const struct Step* step) {
  return mmap(part(step), step->size, kOpen, kAnonymous | MAP_FIXED, -1, 0) != MAP_FAILED;
}

FRAME int do_thread(const struct Step* step) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, step->size);
  const int error = pthread_create(&step->slot->thread, &attributes, do_nothing, NULL);
  errno = error == EAGAIN ? ENOMEM : 0;
  return error == 0;
}
FRAME int do_join(const struct Step* step) { return pthread_join(step->slot->thread, NULL) == 0; }

FRAME int do_in(const struct Step* step) {
  nmt_set_category(nmt_category_named(step->word));
  return 1;
}
FRAME int do_wait(const struct Step* step) {
  wait_at(step->word);
  return 1;
}

static const struct {
  const char* name;
  int (*take)(const struct Step*);
} kCalls[] = {{"malloc", do_malloc},     {"calloc", do_calloc}, {"memalign", do_memalign}, {"realloc", do_realloc},
              {"free", do_free},         {"map", do_map},       {"reserve", do_reserve},   {"remap", do_remap},
              {"unmap", do_unmap},       {"commit", do_commit}, {"cut", do_cut},           {"overlay", do_overlay},
              {"uncommit", do_uncommit}, {"thread", do_thread}, {"join", do_join},         {"in", do_in},
              {"wait", do_wait},         {"keyed", do_keyed}};

static int ends_as_said(const char* text) {
  static struct Slot slots[128];
  const int is_refused = *text == '!';
  char name[32] = "", size[32] = "", offset[32] = "";
  struct Step step = {0};
  EXPECT(sscanf(text + is_refused, "%31s %31s %31s %31s", name, step.word, size, offset) >= 2);
  step.slot = &slots[step.word[0] & 127];
  step.size = number(size);
  step.offset = number(offset);
  for (size_t i = 0; i < COUNT_OF(kCalls); ++i) {
    if (strcmp(name, kCalls[i].name) != 0) continue;
    errno = 0;
    return kCalls[i].take(&step) ? !is_refused : is_refused && errno == ENOMEM;
  }
  return 0;
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) expect(ends_as_said(argv[i]), argv[i], i);
}
