// A small service for copies of nmt to track. It uses what differs between versions of glibc: threads, the loader and
// fork. It is also built against old ones. With an argument, it overflows a block.
// flags: -ldl
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void* volatile latest;

__attribute__((noinline)) void lose_session(size_t size) {
  latest = malloc(size);
  latest = NULL;
}

__attribute__((noinline)) void* serve_requests(void* unused) {
  for (int request = 0; request < 10; ++request) lose_session(1000);
  return unused;
}

static int use_plugin(void) {
  void* const plugin = dlopen("libm.so.6", RTLD_NOW);
  return plugin == NULL || dlclose(plugin) != 0;
}

__attribute__((noinline)) void copy_name(const char* name) {
  latest = malloc(strlen(name));
  for (size_t i = 0; i <= strlen(name); ++i) ((volatile char*)latest)[i] = name[i];
  free(latest);
  latest = NULL;
}

int main(int argc, char** argv) {
  if (argc > 1) copy_name(argv[1]);
  unsetenv("HOME");
  pthread_t threads[3];
  for (int i = 0; i < 3; ++i) pthread_create(&threads[i], NULL, serve_requests, NULL);
  for (int i = 0; i < 3; ++i) pthread_join(threads[i], NULL);

  const pid_t child = fork();
  if (child == 0) _exit(use_plugin());
  int status = 1;
  waitpid(child, &status, 0);
  puts("served");
  return status != 0 || use_plugin();
}
