// Prints what each entry point does in its corners, in words that are the same for every correct allocator.
// flags: -fno-builtin -Wno-alloc-size-larger-than -Wno-use-after-free -Wno-deprecated-declarations
#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>

#include "case.h"

static void show(const char* call, size_t first, size_t second, void* block, size_t alignment, size_t size) {
  const int error = errno;
  printf("%s %zu %zu: ", call, first, second);
  if (block == NULL) {
    printf("null, errno %d\n", error);
    return;
  }
  printf("aligned %d, large enough %d, errno %d", (uintptr_t)block % alignment == 0, malloc_usable_size(block) >= size,
         error);
  memset(block, 'x', malloc_usable_size(block));
  errno = EDOM;
  free(block);
  printf(", after free %d\n", errno);
}
#define SHOW(call, first, second, alignment, size) show(#call, first, second, (errno = EDOM, call), alignment, size)

static const size_t kSizes[] = {0, 1, 15, 16, 17, 4095, 4096, 8192, 8193, 70000, 3 * MIB,
                                // More than there is, and then where adding a header or rounding up would wrap.
                                (size_t)1 << 40, (size_t)1 << 41, (size_t)1 << 47, SIZE_MAX / 2, SIZE_MAX / 2 + 1,
                                SIZE_MAX - 4096, SIZE_MAX - 47, SIZE_MAX - 31, SIZE_MAX - 15, SIZE_MAX};
static const size_t kAlignments[] = {
    0, 1, 3, 4, 8, 16, 24, 32, 48, 64, 4096, 4 * MIB, (size_t)1 << 62, SIZE_MAX / 2 + 1, SIZE_MAX / 2 + 2, SIZE_MAX};

static void all_alignments(size_t size) {
  for (const size_t* alignment = kAlignments; alignment < kAlignments + COUNT_OF(kAlignments); ++alignment) {
    size_t rounded = 16;
    while (rounded < *alignment && rounded < SIZE_MAX / 2) rounded *= 2;
    SHOW(memalign(*alignment, size), *alignment, size, rounded, size);
    void* block = &rounded;
    const int result = posix_memalign(&block, *alignment, size);
    printf("posix_memalign gives %d, sets its result %d\n", result, block != &rounded);
    if (result == 0) SHOW(block, *alignment, size, rounded, size);
    if (*alignment == rounded) SHOW(aligned_alloc(*alignment, size), *alignment, size, rounded, size);
  }
}

static void like_glibc(char** /*arguments*/) {
  for (const size_t* size = kSizes; size < kSizes + COUNT_OF(kSizes); ++size) {
    SHOW(malloc(*size), *size, 0, 16, *size);
    SHOW(realloc(NULL, *size), *size, 0, 16, *size);
    SHOW(valloc(*size), *size, 0, 4096, *size);
    SHOW(pvalloc(*size), *size, 0, 4096, (*size + 4095) / 4096 * 4096);
    for (size_t count = 0; count < 4; ++count) {
      SHOW(calloc(count, *size), count, *size, 16, count * *size);
      SHOW(reallocarray(NULL, *size, count), *size, count, 16, count * *size);
    }
    all_alignments(*size);

    char* const old = strdup("intact");
    errno = EDOM;
    char* const resized = realloc(old, *size);
    if (resized == NULL && *size != 0) EXPECT(strcmp(old, "intact") == 0);
    show("realloc", *size, 0, resized, 16, *size);
  }
  const void* const empty = malloc(0);
  printf("size 0 is unique %d\n", malloc(0) != empty);
  printf("usable size of null %zu\n", malloc_usable_size(NULL));
  printf("mallopt %d, malloc_info %d\n", mallopt(M_ARENA_MAX, 2), malloc_info(1, stdout));
  SHOW(mmap(NULL, 0, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED ? NULL : &errno, 0, 0, 1, 0);
  SHOW(mmap(NULL, SIZE_MAX, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED ? NULL : &errno, 0, 0, 1, 0);
  SHOW(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, -1, 0) == MAP_FAILED ? NULL : &errno, 0, 0, 1, 0);
  SHOW(munmap((void*)1, 4096) != 0 ? NULL : &errno, 0, 0, 1, 0);
  SHOW(mprotect((void*)4096, 4096, PROT_READ) != 0 ? NULL : &errno, 0, 0, 1, 0);
  void* const page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  SHOW(pkey_mprotect(page, 4096, PROT_READ, 99) != 0 ? NULL : &errno, 0, 0, 1, 0);
  SHOW(mremap((void*)4096, 4096, 8192, MREMAP_MAYMOVE) == MAP_FAILED ? NULL : &errno, 0, 0, 1, 0);
}

static void contents(char** /*arguments*/) {
  uint64_t seed = 1;
  for (size_t size = 0; size < 8 * MIB; size += 1 + size / 16) {
    free(memset(malloc(size), 'x', size));
    char* block = calloc(size, 1);
    EXPECT(is_all(block, size, 0) && malloc_usable_size(block) == size);
    free(block);

    block = size % 2 == 0 ? malloc(size) : memalign(256, size);
    const size_t other = 1 + random_below(&seed, 2 * size + 1);
    block = realloc(memset(block, 'y', size), other);
    EXPECT(is_all(block, size < other ? size : other, 'y') && malloc_usable_size(block) == other);
    free(block);
  }
}

static size_t resident_bytes(void) {
  char text[128] = "";
  FILE* const file = fopen("/proc/self/statm", "r");
  EXPECT(fgets(text, sizeof text, file) != NULL);
  fclose(file);
  return number(strchr(text, ' ')) * 4096;
}

static void housekeeping(char** /*arguments*/) {
  void (*const sized)(void*, size_t) = dlsym(RTLD_DEFAULT, "free_sized");
  void (*const aligned_sized)(void*, size_t, size_t) = dlsym(RTLD_DEFAULT, "free_aligned_sized");
  const size_t before = mallinfo2().uordblks;
  void* const blocks[] = {malloc(1000), aligned_alloc(64, 128)};
  EXPECT(mallinfo2().uordblks == before + 1128 && (size_t)mallinfo().uordblks == before + 1128);
  sized(blocks[0], 1000);
  aligned_sized(blocks[1], 64, 128);
  EXPECT(mallinfo2().uordblks == before);

  const size_t resident = resident_bytes();
  KEEP(calloc(256, MIB));
  EXPECT(resident_bytes() < resident + 16 * MIB);
  static void* pieces[16384];
  for (size_t i = 0; i < COUNT_OF(pieces); ++i) pieces[i] = memset(malloc(4000), 1, 4000);
  for (size_t i = 0; i < COUNT_OF(pieces); ++i) free(pieces[i]);
  EXPECT(resident_bytes() < resident + 32 * MIB);
  malloc_trim(0);
  EXPECT(resident_bytes() < resident + 24 * MIB);

  // The last large block to be freed waits to be used again, but not past a trim.
  void* const large = kept(memset(malloc(3 * MIB), 1, 3 * MIB));
  const size_t with_large = resident_bytes();
  free(large);
  malloc_trim(0);
  EXPECT(resident_bytes() + 2 * MIB < with_large);
}

// Pages are mapped ahead of a heap that grows by small blocks. Buffers that nobody touches must not get them.
static void mixed_growth(char** arguments) {
  const size_t small_bytes = number(arguments[0]);
  const size_t buffer_bytes = number(arguments[1]);
  const size_t resident = resident_bytes();
  size_t touched = 0;
  for (; touched < 16 * MIB; touched += small_bytes + 8 * KIB) {
    for (size_t held = 0; held < small_bytes; held += 128) KEEP(malloc(100));
    KEEP(malloc(buffer_bytes));
  }
  EXPECT(resident_bytes() < resident + touched + touched / 2);
}

MAIN_WITH_MODES(MODE(like_glibc), MODE(contents), MODE(housekeeping), MODE(mixed_growth))
