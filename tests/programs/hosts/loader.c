// Hosts that make the most of the dynamic loader.
// flags: -Wl,-rpath,$ORIGIN
#include <dlfcn.h>
#include <fcntl.h>
#include <iconv.h>
#include <link.h>
#include <malloc.h>
#include <pwd.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "host.h"
#include "plugin.h"

static void* load(const char* name, int flags) {
  void* const library = dlopen(name, RTLD_NOW | flags);
  REQUIRE(library != NULL);
  return library;
}

static const struct Plugin* plugin_of(void* library) { return dlsym(library, "plugin"); }

static void* load_in_turns(void* unused) {
  for (int round = 0; round < 20; ++round) {
    void* const library = load(round % 2 == 0 ? "libfirst.so" : "libsecond.so", 0);
    used(plugin_of(library)->allocate(round % 2 == 0 ? 100 : 1000));
    REQUIRE(dlclose(library) == 0);
  }
  return unused;
}

SCENARIO(reload) { load_in_turns(NULL); }

static void load_from_threads(void) {
  const pthread_t other = start_thread(load_in_turns, NULL);
  load_in_turns(NULL);
  join(other);
}

SCENARIO(reload_in_threads) { amid_churn(load_from_threads); }

static void* use_plugins(void* list) {
  for (const struct Plugin** plugin = (const struct Plugin**)list; *plugin != NULL; ++plugin)
    free((*plugin)->allocate(10));
  return NULL;
}

// Each copy is a library of its own, with no name on any disk. The table of thread-local data has to grow for them.
SCENARIO(many_with_thread_data) {
  const int original = open(((struct link_map*)load("libfirst.so", 0))->l_name, O_RDONLY);
  const struct Plugin* plugins[61] = {0};
  for (size_t i = 0; i + 1 < COUNT(plugins); ++i) {
    const int copy = memfd_create("copy", 0);
    char path[32];
    REQUIRE(sendfile(copy, original, &(off_t){0}, 1 << 20) > 0 && sprintf(path, "/proc/self/fd/%d", copy) > 0);
    plugins[i] = plugin_of(load(path, 0));
    if (i % 10 == 0) use_plugins((void*)plugins);
  }
  join(start_thread(use_plugins, (void*)plugins));
}

static void* churn_and_fork(void* unused) {
  churn(200);
  const pid_t child = fork();
  if (child == 0) {
    free(strdup(g_program));
    _exit(0);
  }
  await_success(child);
  return unused;
}

static int wait_for_thread(struct dl_phdr_info*, size_t, void*) {
  churn(20);
  join(start_thread(churn_and_fork, NULL));
  return 1;
}

SCENARIO(holds_the_loader_lock) { dl_iterate_phdr(wait_for_thread, NULL); }

SCENARIO(c_loads_cpp) { join(start_thread(dlsym(load("libthrower.so", 0), "throw_and_exit"), NULL)); }

static void trade_blocks(const struct Plugin* plugin) {
  for (size_t size = 1; size < 4 << 20; size *= 5) {
    plugin->release(filled(size));
    char* const theirs = memset(plugin->allocate(size), 'x', size);
    REQUIRE(malloc_usable_size(theirs) >= size);
    char* const resized = realloc(theirs, size + 100);
    REQUIRE(resized != NULL && resized[size - 1] == 'x');
    free(resized);
  }
}

SCENARIO(deep_binding) {
  const struct Plugin* const plugin = plugin_of(load("libfirst.so", RTLD_DEEPBIND));
  trade_blocks(plugin);
  used(plugin->allocate(4321));
}

SCENARIO(asks_libc_by_name) {
  void* const libc = load("libc.so.6", 0);
  trade_blocks(&(struct Plugin){dlsym(libc, "malloc"), dlsym(libc, "free")});
  trade_blocks(&(struct Plugin){dlvsym(libc, "__libc_malloc", "GLIBC_2.2.5"), dlsym(RTLD_NEXT, "free")});
}

// The namespace has a libc of its own. Even glibc cannot take every block of that, but it takes large and cached ones.
SCENARIO(second_namespace) {
  void* const library = dlmopen(LM_ID_NEWLM, "libfirst.so", RTLD_NOW);
  REQUIRE(library != NULL);
  const struct Plugin* const plugin = plugin_of(library);
  plugin->release(plugin->allocate(100));
  free(plugin->allocate(100));
  free(plugin->allocate(1 << 20));
  REQUIRE(dlclose(library) == 0);
}

// libc loads and unloads these without dlopen and dlclose.
SCENARIO(modules_of_libc) {
  REQUIRE(getpwnam("root") != NULL);
  for (int part = 2; part < 10; ++part) {
    char encoding[32];
    REQUIRE(sprintf(encoding, "ISO-8859-%d", part) > 0 && iconv_close(iconv_open(encoding, "UTF-8")) == 0);
  }
}

// It needs a share of the small reserve that the loader keeps for static thread-local data.
SCENARIO(static_thread_data) { load("libgomp.so.1", 0); }

SCENARIO(pending_error) {
  REQUIRE(dlsym(RTLD_DEFAULT, "no_such_name") == NULL);
  join(start_thread(churn_and_fork, NULL));
  REQUIRE(strstr(dlerror(), "no_such_name") != NULL);
}
