// Hosts that allocate on unusual stacks, or from unusual code.
// flags: -lgcc_s
#include <execinfo.h>
#include <limits.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "host.h"

enum { kPage = 4096 };

// With an inaccessible page at each end.
static char* map_stack(size_t size) {
  char* const start = mmap(NULL, size + 2 * kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(start != MAP_FAILED && mprotect(start + kPage, size, PROT_READ | PROT_WRITE) == 0);
  return start + kPage;
}

static void use_memory_in_every_way(void) {
  churn(300);
  free(filled(20 << 20));
  munmap(map_stack(kPage) - kPage, 3 * kPage);
}

static void* use_much_of_the_stack(void* unused) {
  char taken[9 << 10];
  used(memset(taken, 1, sizeof taken));
  use_memory_in_every_way();
  return used(unused);
}

static void run_thread_with(pthread_attr_t* attributes, void* (*routine)(void*)) {
  pthread_t thread = 0;
  REQUIRE(pthread_create(&thread, attributes, routine, NULL) == 0);
  join(thread);
}

static void* use_memory(void* unused) {
  use_memory_in_every_way();
  return unused;
}

SCENARIO(smallest_threads) {
  // The loader takes kilobytes of stack to bind a name.
  use_memory_in_every_way();
  pthread_attr_t attributes;
  REQUIRE(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
  run_thread_with(&attributes, use_much_of_the_stack);
  REQUIRE(pthread_attr_setstack(&attributes, map_stack(PTHREAD_STACK_MIN), PTHREAD_STACK_MIN) == 0);
  run_thread_with(&attributes, use_memory);
}

static void use_signal_stack(void) {
  const size_t size = (sysconf(_SC_MINSIGSTKSZ) + (8 << 10)) / kPage * kPage;
  REQUIRE(sigaltstack(&(stack_t){.ss_sp = map_stack(size), .ss_size = size}, NULL) == 0);
}

static void mark_and_exit(int) {
  use_memory_in_every_way();
  leave_mark();
  _exit(0);
}

SCENARIO(signal_stack) {
  use_memory_in_every_way();
  use_signal_stack();
  handle(SIGUSR1, mark_and_exit);
  raise(SIGUSR1);
}

// The compiler finds this function's caller through a pointer in its frame.
__attribute__((noinline)) static void mark_from_realigned_frame(size_t size) {
  _Alignas(64) char aligned[64];
  char sized[size];
  used(aligned);
  used(sized);
  leave_mark();
  used(sized);
}

SCENARIO(realigned_frame) {
  mark_from_realigned_frame(strlen(g_program));
  exit(0);
}

static sigjmp_buf g_recovery;

static void recover(int) {
  churn(20);
  siglongjmp(g_recovery, 1);
}

__attribute__((noinline)) static int recurse(const volatile int* depth) {
  const volatile int deeper[64] = {*depth + 1};
  return *depth < 0 ? 0 : recurse(deeper) + deeper[0];
}

static void* overflow_stack(void* unused) {
  use_signal_stack();
  if (sigsetjmp(g_recovery, 1) == 0) recurse(&(int){0});
  return unused;
}

// A wild call, and a stack that has run out, are what the handler's stack leads back to.
SCENARIO(own_fault_handler) {
  struct sigaction before;
  for (int number = 1; number < 32; ++number) {
    REQUIRE(sigaction(number, NULL, &before) == 0 && before.sa_handler == SIG_DFL);
  }
  handle(SIGSEGV, recover);
  if (sigsetjmp(g_recovery, 1) == 0) ((void (*)(void))used((void*)kPage))();
  join(start_thread(overflow_stack, NULL));
}

static ucontext_t g_coroutine, g_scheduler;

static void be_coroutine(void) {
  for (;;) {
    void* const held = filled(100);
    use_memory_in_every_way();
    swapcontext(&g_coroutine, &g_scheduler);
    free(held);
  }
}

static void* resume(void* unused) {
  REQUIRE(swapcontext(&g_scheduler, &g_coroutine) == 0);
  churn(20);
  return unused;
}

SCENARIO(coroutines) {
  for (size_t size = 32 << 10; size >= 8 << 10; size /= 2) {
    char* const stack = map_stack(size);
    REQUIRE(getcontext(&g_coroutine) == 0);
    g_coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    makecontext(&g_coroutine, be_coroutine, 0);
    resume(NULL);
    join(start_thread(resume, NULL));
    resume(NULL);
    REQUIRE(munmap(stack - kPage, size + 2 * kPage) == 0);
    churn(20);
  }
}

typedef void* Generated(size_t size, void* (*allocate)(size_t), uintptr_t frame_pointer);

static Generated* generate(void) {
  // push rbp; mov rbp, rdx; call rsi; pop rbp; ret
  static const unsigned char kCode[] = {0x55, 0x48, 0x89, 0xd5, 0xff, 0xd6, 0x5d, 0xc3};
  char* const code = memcpy(map_stack(kPage), kCode, sizeof kCode);
  REQUIRE(mprotect(code, kPage, PROT_READ | PROT_EXEC) == 0);
  return (Generated*)code;
}

SCENARIO(wild_frame_pointer) {
  Generated* const generated = generate();
  uintptr_t circle[2] = {(uintptr_t)circle, (uintptr_t)generated + 6};
  const uintptr_t here = (uintptr_t)used(circle);
  const uintptr_t wild[] = {0, 1, kPage, ~0UL, ~7UL, 1UL << 47, (uintptr_t)map_stack(kPage) - 8, here, here + 1};
  for (size_t i = 0; i < COUNT(wild); ++i) free(generated(10, malloc, wild[i]));
  for (uintptr_t word = here; word < (uintptr_t)g_program; word += 8) free(generated(10, malloc, word));
}

void __register_frame(void* table);

// libgcc sorts a new table at the next unwinding, and allocates for that under its lock.
SCENARIO(registered_frames) {
  static struct __attribute__((packed, aligned(8))) {
    uint32_t common_size, common_id;
    unsigned char common[16];
    uint32_t size, common_distance;
    Generated* start;
    uint64_t length;
    unsigned char rules[8];
    uint32_t end;
  } table = {20, 0, {1, 0, 1, 0x78, 16, 0x0c, 7, 8, 0x90, 1}, 28, 28, NULL, 8, {0x41, 0x0e, 16, 0x86, 2}, 0};
  table.start = generate();
  __register_frame(&table);
  void* frames[8];
  REQUIRE(backtrace(frames, COUNT(frames)) > 1);
  free(table.start(10, malloc, 0));
}
