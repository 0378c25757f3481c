// Stands in front of libc and allocates there, as libfaketime and fakeroot do. It also wraps malloc.
#include <dlfcn.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "mark.h"

#define MEDDLE(name, ...)    \
  free(used(calloc(1, 32))); \
  return ((typeof(name)*)dlsym(RTLD_NEXT, #name))(__VA_ARGS__)

int clock_gettime(clockid_t clock, struct timespec* time) { MEDDLE(clock_gettime, clock, time); }
ssize_t readlink(const char* path, char* target, size_t size) { MEDDLE(readlink, path, target, size); }
long sysconf(int name) { MEDDLE(sysconf, name); }
int pthread_mutex_trylock(pthread_mutex_t* mutex) { MEDDLE(pthread_mutex_trylock, mutex); }

void* malloc(size_t size) {
  static void* (*next)(size_t);
  if (next == NULL) next = dlsym(RTLD_NEXT, "malloc");
  return used(next(size));
}
