// Hosts that give up their rights, their files or their system calls.
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "host.h"

enum { kNobody = 65534 };

static void work(void) {
  churn(2000);
  free(filled(20 << 20));
}

static void fork_workers(void) {
  for (int i = 0; i < 3; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      work();
      _exit(0);
    }
    await_success(child);
  }
}

// libc has every thread take a signal for each of these.
static void become_nobody(void) { REQUIRE(setgroups(0, NULL) == 0 && setgid(kNobody) == 0 && setuid(kNobody) == 0); }

SCENARIO(drops_root) {
  amid_churn(become_nobody);
  work();
}

SCENARIO(drops_root_and_forks) {
  become_nobody();
  fork_workers();
}

// Arguments: a command.
SCENARIO(drops_root_and_runs) {
  become_nobody();
  REQUIRE(execvp(g_arguments[0], g_arguments) == 0);
}

SCENARIO(user_namespace) {
  churn(100);
  REQUIRE(unshare(CLONE_NEWUSER) == 0);
  work();
}

// Arguments: an empty directory.
SCENARIO(changes_root) {
  REQUIRE(unshare(CLONE_NEWUSER) == 0 && chroot(g_arguments[0]) == 0 && chdir("/") == 0);
  work();
}

SCENARIO(changes_root_and_forks) {
  changes_root();
  fork_workers();
}

#define ALLOW(name) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define LOAD_NUMBER BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))
#define KILL BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)
// What glibc's malloc and an exit need.
#define ALLOW_THE_LEAST                                                                                   \
  ALLOW(brk), ALLOW(mmap), ALLOW(munmap), ALLOW(mremap), ALLOW(mprotect), ALLOW(getrandom), ALLOW(write), \
      ALLOW(exit_group)
#define ALLOW_THE_USUAL                                                                                      \
  ALLOW_THE_LEAST, ALLOW(madvise), ALLOW(futex), ALLOW(clock_gettime), ALLOW(rt_sigprocmask), ALLOW(getpid), \
      ALLOW(gettid)

#define PROGRAM(...) \
  (&(struct sock_fprog){COUNT(((struct sock_filter[]){__VA_ARGS__})), (struct sock_filter[]){__VA_ARGS__}})

static void confine(const struct sock_fprog* program) {
  REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program) == 0);
}

SCENARIO(tightest_filter) {
  confine(PROGRAM(LOAD_NUMBER, ALLOW_THE_LEAST, KILL));
  work();
}

SCENARIO(strict_mode) {
  leave_mark();
  free(filled(100));
  REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
  churn(15);
  syscall(SYS_exit, 0);
}

static void confine_all_threads(void) {
  const struct sock_fprog* const program =
      PROGRAM(LOAD_NUMBER, ALLOW_THE_USUAL, ALLOW(exit), ALLOW(openat), ALLOW(read), ALLOW(close), ALLOW(rseq),
              ALLOW(set_robust_list), KILL);
  REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  // Libraries probe like this.
  REQUIRE(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) == -1 && errno == EFAULT);
  REQUIRE(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, program) == 0);
  work();
}

SCENARIO(filter_on_all_threads) { amid_churn(confine_all_threads); }

SCENARIO(filter_and_forks) {
  confine(PROGRAM(LOAD_NUMBER, ALLOW_THE_USUAL, ALLOW(clone), ALLOW(wait4), ALLOW(set_robust_list), KILL));
  fork_workers();
}

// As if the filter came from a library that makes its own system calls.
SCENARIO(unannounced_filter) {
  // The last five are for the record at the exit.
  const struct sock_fprog* const program = PROGRAM(LOAD_NUMBER, ALLOW_THE_USUAL, ALLOW(unlinkat), ALLOW(openat),
                                                   ALLOW(fstat), ALLOW(ftruncate), ALLOW(close), KILL);
  REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  long result = SYS_seccomp;
  __asm__ volatile("syscall"
                   : "+a"(result)
                   : "D"(SECCOMP_SET_MODE_FILTER), "S"(0), "d"(program)
                   : "rcx", "r11", "memory");
  REQUIRE(result == 0);
  work();
}

// Arguments: a command. A service manager's filter kills for calls that ordinary programs do not make.
SCENARIO(filters_and_runs) {
#define FORBID(name) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), KILL
  confine(PROGRAM(LOAD_NUMBER, FORBID(mincore), FORBID(process_vm_readv), FORBID(ptrace),
                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)));
  REQUIRE(execvp(g_arguments[0], g_arguments) == 0);
}

// Run under a ceiling that this passes.
SCENARIO(filter_and_faults) {
  confine(PROGRAM(LOAD_NUMBER, ALLOW_THE_USUAL, KILL));
  REQUIRE(used(malloc(50 << 20)) == NULL);
}
