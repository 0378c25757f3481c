// Hosts that take their descriptors to be theirs alone.
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "host.h"

static off_t size_of(int file) {
  struct stat status;
  REQUIRE(fstat(file, &status) == 0);
  return status.st_size;
}

static void* work(void* unused) {
  churn(500);
  const pid_t child = fork();
  if (child == 0) _exit(0);
  await_success(child);
  return unused;
}

SCENARIO(lowest_free_number) {
  join(start_thread(work, NULL));
  printf("%d\n", dup(STDIN_FILENO));
}

SCENARIO(close_and_reuse) {
  churn(100);
  const int output = fcntl(STDOUT_FILENO, F_DUPFD, 100);
  REQUIRE(close_range(0, output - 1, 0) == 0 && close_range(output + 1, ~0U, 0) == 0);
  for (int number = 0; number < 20; ++number) REQUIRE(memfd_create("data", 0) == number);
  join(start_thread(work, NULL));
  for (int number = 0; number < 20; ++number) REQUIRE(size_of(number) == 0);
}

// The rest are run under a ceiling that warns of this block.
static void pass_ceiling(void) { free(filled(8 << 20)); }

SCENARIO(data_in_place_of_stderr) {
  close(STDERR_FILENO);
  REQUIRE(memfd_create("data", 0) == STDERR_FILENO);
  pass_ceiling();
  REQUIRE(size_of(STDERR_FILENO) == 0);
}

SCENARIO(stderr_without_reader) {
  int ends[2];
  REQUIRE(pipe(ends) == 0 && close(ends[0]) == 0 && dup2(ends[1], STDERR_FILENO) == STDERR_FILENO);
  pass_ceiling();
}

SCENARIO(stderr_redirected) {
  REQUIRE(dup2(STDOUT_FILENO, STDERR_FILENO) == STDERR_FILENO);
  pass_ceiling();
}
