// Stacks of every awkward shape. Each is met many times, so that it is also recalled and not only walked.
#pragma once

#include <alloca.h>
#include <pthread.h>
#include <signal.h>

#include "case.h"

typedef void (*Step)(uint64_t path);
FRAME void next_step(uint64_t path);

FRAME void leaf(size_t size) { KEEP(malloc(size)); }

FRAME void plain(uint64_t path) {
  next_step(path);
  KEEP(0);
}

// Sizes that vary make different stacks reach the same depth, with old return addresses lying in the gaps.
static __thread uint64_t gap_seed;
FRAME void with_alloca(uint64_t path) {
  KEEP(alloca(16 * random_below(&gap_seed, 12)));
  next_step(path);
  KEEP(0);
}

FRAME void with_array(uint64_t path) {
  char array[1 + 16 * random_below(&gap_seed, 12)];
  next_step(path);
  KEEP(array);
}

FRAME void realigned(uint64_t path) {
  _Alignas(128) char line[128];
  next_step(path);
  KEEP(line);
}

// GCC keeps the caller's stack pointer in memory here, and describes that by a DWARF expression.
FRAME void realigned_with_alloca(uint64_t path) {
  _Alignas(64) char line[64];
  KEEP(alloca(16 * random_below(&gap_seed, 12)));
  next_step(path);
  KEEP(line);
}

// As the loader's lazy binding does, this hangs its frame on a register that is neither the stack nor the frame
// pointer.
void on_other_register(uint64_t path, Step step);
#ifdef __aarch64__
__asm__(
    ".text; .type on_other_register, %function; on_other_register: .cfi_startproc\n"
    "stp x19, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset 19, -16; .cfi_offset 30, -8\n"
    "mov x19, sp; .cfi_def_cfa_register 19\n"
    "and sp, x19, -64; blr x1\n"
    "mov sp, x19; ldp x19, x30, [sp], 16; .cfi_def_cfa sp, 0\n"
    "ret; .cfi_endproc; .size on_other_register, . - on_other_register");
#else
__asm__(
    ".text; .type on_other_register, @function; on_other_register: .cfi_startproc\n"
    "push %rbx; .cfi_def_cfa_offset 16; .cfi_offset %rbx, -16\n"
    "mov %rsp, %rbx; .cfi_def_cfa_register %rbx\n"
    "and $-64, %rsp; call *%rsi\n"
    "mov %rbx, %rsp; pop %rbx; .cfi_def_cfa %rsp, 8\n"
    "ret; .cfi_endproc; .size on_other_register, . - on_other_register");
#endif
FRAME void through_assembly(uint64_t path) {
  on_other_register(path, next_step);
  KEEP(0);
}

static __thread uint64_t interrupted_path;
FRAME void on_signal(int signal) {
  next_step(interrupted_path);
  KEEP(signal);
}
FRAME void through_signal(uint64_t path) {
  interrupted_path = path;
  raise(SIGUSR1);
  KEEP(0);
}

static int compare_in_libc(const void* path, const void* other) {
  next_step(*(const uint64_t*)path);
  return path < other;
}
FRAME void through_libc(uint64_t path) {
  uint64_t both[2] = {path, path};
  qsort(both, 2, sizeof path, compare_in_libc);
}

FRAME void next_step(uint64_t path) {
  static const Step steps[8] = {plain,          with_alloca,  with_array,      realigned, realigned_with_alloca,
                                through_signal, through_libc, through_assembly};
  path < 8 ? leaf(1) : steps[path % 8](path / 8);
  KEEP(0);
}

// Every sequence of up to four steps, three times over in a random order.
FRAME void* all_mixtures(void* signal_stack) {
  const stack_t alternate = {.ss_sp = signal_stack, .ss_size = MIB};
  if (signal_stack != NULL) sigaltstack(&alternate, NULL);
  sigset_t mask;
  EXPECT(sigemptyset(&mask) == 0 && sigaddset(&mask, SIGUSR2) == 0 && pthread_sigmask(SIG_BLOCK, &mask, NULL) == 0);
  // The second walk knows every address up to the hand-written frame, and learns one beyond it.
  through_assembly(0);
  through_assembly(0);
  uint64_t seed = 1;
  for (int round = 0; round < 3 * 4096; ++round) {
    const uint64_t first_path = (uint64_t)1 << 3 * (round % 4 + 1);
    next_step(first_path + random_below(&seed, first_path));
  }
  EXPECT(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, SIGUSR2) && !sigismember(&mask, SIGTERM));
  return NULL;
}

static void mixtures(char** /*arguments*/) {
  const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_NODEFER | SA_ONSTACK};
  sigaction(SIGUSR1, &action, NULL);
  all_mixtures(NULL);
  for (int round = 0; round < 2; ++round) {
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, all_mixtures, round == 0 ? NULL : malloc(MIB)) == 0);
    pthread_join(thread, NULL);
  }
}

FRAME void descend(size_t depth, size_t size) {
  depth == 0 ? leaf(size) : descend(depth - 1, size);
  KEEP(0);
}
FRAME void far_left(size_t depth) {
  descend(depth, 100);
  KEEP(0);
}
FRAME void far_right(size_t depth) {
  descend(depth, 1000);
  KEEP(0);
}
FRAME void beyond_huge_frame(void (*caller)(size_t), size_t depth) {
  char huge[600 * KIB];
  caller(depth);
  KEEP(huge);
}

// Stacks at one address that differ only DEPTH frames out: 100 blocks of 100 bytes, and 100 of 1000.
static void deep(char** arguments) {
  for (int round = 0; round < 200; ++round) {
    void (*const caller)(size_t) = round % 2 == 0 ? far_left : far_right;
    round < 180 ? caller(number(arguments[0])) : beyond_huge_frame(caller, number(arguments[0]));
  }
}

MAIN_WITH_MODES(MODE(mixtures), MODE(deep))
