// Hosts that make other processes.
#include <fcntl.h>
#include <link.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>

#include "host.h"

static void* churn_once(void* unused) {
  churn(100);
  return unused;
}

static void* fork_repeatedly(void* unused) {
  for (int i = 0; i < 8; ++i) {
    void* const inherited = filled(500);
    const pid_t child = fork();
    free(inherited);
    if (child == 0) {
      join(start_thread(churn_once, NULL));
      _exit(0);
    }
    await_success(child);
  }
  return unused;
}

static void fork_from_threads(void) {
  const pthread_t others[] = {start_thread(fork_repeatedly, NULL), start_thread(fork_repeatedly, NULL)};
  fork_repeatedly(NULL);
  for (size_t i = 0; i < COUNT(others); ++i) join(others[i]);
}

SCENARIO(fork_in_threads) { amid_churn(fork_from_threads); }

// getline allocates under the stream's lock, fflush waits for that under the lock of all streams, and fork for that.
static void* read_lines(void* stop) {
  while (!atomic_load((atomic_bool*)stop)) {
    FILE* const stream = fopen("/proc/self/status", "r");
    char* line = NULL;
    for (size_t size = 0; getline(&line, &size, stream) > 0; line = NULL) free(line);
    free(line);
    fflush(NULL);
    fclose(stream);
  }
  return NULL;
}

SCENARIO(fork_amid_streams) {
  atomic_bool stop = 0;
  const pthread_t readers[] = {start_thread(read_lines, &stop), start_thread(read_lines, &stop)};
  fork_repeatedly(NULL);
  stop = 1;
  for (size_t i = 0; i < COUNT(readers); ++i) join(readers[i]);
}

static sem_t g_fork_began;

static void announce_fork(void) { sem_post(&g_fork_began); }

// Each round makes libc's list of handlers grow, under a lock that fork takes after the last handler.
static void* register_handlers(void* unused) {
  for (int round = 0; round < 8; ++round) {
    REQUIRE(sem_wait(&g_fork_began) == 0);
    for (int i = 0; i < 64 << round; ++i) REQUIRE(pthread_atfork(NULL, NULL, NULL) == 0);
  }
  return unused;
}

SCENARIO(fork_amid_registrations) {
  REQUIRE(sem_init(&g_fork_began, 0, 0) == 0 && pthread_atfork(announce_fork, NULL, NULL) == 0);
  const pthread_t other = start_thread(register_handlers, NULL);
  fork_repeatedly(NULL);
  join(other);
}

static int be_child(void*) {
  churn(200);
  leave_mark();
  _exit(0);
}

static void raise_child(pid_t child) {
  if (child == 0) be_child(NULL);
  await_success(child);
}

static char g_child_stack[256 << 10] __attribute__((aligned(16)));

SCENARIO(by_fork) { raise_child(fork()); }
SCENARIO(by_fork_without_handlers) { raise_child(_Fork()); }
SCENARIO(by_raw_clone) { raise_child((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)); }
SCENARIO(by_clone) { await_success(clone(be_child, g_child_stack + sizeof g_child_stack, 0, NULL)); }

SCENARIO(by_clone_into_pid_namespace) {
  await_success(clone(be_child, g_child_stack + sizeof g_child_stack, CLONE_NEWUSER | CLONE_NEWPID, NULL));
}

// As setproctitle does: the title takes the memory of the arguments and of the environment.
SCENARIO(by_fork_under_new_title) {
  char* end = NULL;
  for (char** entry = environ; *entry != NULL; ++entry) {
    if (*entry > g_program) end = *entry + strlen(*entry);
    *entry = strdup(*entry);
  }
  memset((char*)g_program, 'x', end - g_program);
  raise_child(fork());
}

// The daemon keeps the test's pipes, so the test waits for it.
SCENARIO(by_daemon) {
  leave_mark();
  REQUIRE(daemon(0, 1) == 0 && getsid(0) == getpid());
  char* const directory = getcwd(NULL, 0);
  say(directory);
  free(directory);
  exit(0);
}

SCENARIO(show_environment) {
  for (char** entry = environ; entry != NULL && *entry != NULL; ++entry) puts(*entry);
}

SCENARIO(nothing) {}

#define SELF(scenario) ((char*[]){(char*)g_program, #scenario, NULL})
static char* const kOwnEnvironment[] = {"ONLY=this", NULL};

SCENARIO(by_vfork) {
  char* const* const command = SELF(show_environment);
  const pid_t child = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (child == 0) {
    execve(g_program, command, kOwnEnvironment);
    _exit(1);
  }
  await_success(child);
}

SCENARIO(by_spawn) {
  pid_t child = 0;
  REQUIRE(posix_spawn(&child, g_program, NULL, NULL, SELF(show_environment), kOwnEnvironment) == 0);
  await_success(child);
}

// The shell replaces itself with the program.
SCENARIO(by_system) {
  setenv("PROGRAM", g_program, 1);
  REQUIRE(system("exec \"$PROGRAM\" nothing") == 0);  // NOLINT(bugprone-command-processor)
}

// Such a child runs in its parent's memory, where its exit must not count as the parent's.
SCENARIO(failing_children) {
  pid_t child = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (child == 0) {
    execl("/no/such/program", "program", NULL);
    _exit(errno == ENOENT ? 0 : 1);
  }
  await_success(child);
  REQUIRE(posix_spawnp(&child, "no-such-program", NULL, NULL, SELF(nothing), NULL) == ENOENT);
  REQUIRE(execve("/dev/null", SELF(nothing), NULL) == -1 && errno == EACCES);
}

// Arguments: the name of a function of the exec family.
SCENARIO(exec_by) {
  const char* const way = g_arguments[0];
  char* const* const command = SELF(show_environment);
  clearenv();
  if (strcmp(way, "execve") == 0) execve(g_program, command, NULL);
  if (strcmp(way, "execv") == 0) execv(g_program, command);
  if (strcmp(way, "execvp") == 0) execvp(g_program, command);
  if (strcmp(way, "execvpe") == 0) execvpe(g_program, command, kOwnEnvironment);
  if (strcmp(way, "execl") == 0) execl(g_program, command[0], command[1], NULL);
  if (strcmp(way, "execlp") == 0) execlp(g_program, command[0], command[1], NULL);
  if (strcmp(way, "execle") == 0) execle(g_program, command[0], command[1], NULL, kOwnEnvironment);
  if (strcmp(way, "fexecve") == 0) fexecve(open(g_program, O_RDONLY | O_CLOEXEC), command, kOwnEnvironment);
  if (strcmp(way, "execveat") == 0) execveat(AT_FDCWD, g_program, command, kOwnEnvironment, 0);
  if (strcmp(way, "syscall") == 0) syscall(SYS_execve, g_program, command, kOwnEnvironment);
  REQUIRE(!"replaced");
}
