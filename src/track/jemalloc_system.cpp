// What our copy of jemalloc calls in place of libc: see mk/embedded.mk.
#include <pthread.h>

#include <utility>

#include "base/sizes.h"
#include "base/system.h"
#include "track/arena.h"
#include "track/backend.h"

namespace nmt::track::backend {

decltype(g_granules) g_granules;

namespace {

void (*g_after_fork)() = nullptr;
void (*g_thread_destructor)(void*) = nullptr;
constinit thread_local void* t_thread_data = nullptr;
int g_threads_with_data = 0;

void* exchange_thread_data(void* data) noexcept {
  shared::add(g_threads_with_data, int{data != nullptr} - int{t_thread_data != nullptr});
  return std::exchange(t_thread_data, data);
}

// Whole granules, so that no other mapping shares one with ours.
std::uintptr_t map_granules(std::size_t size) noexcept {
  const auto mapped = reinterpret_cast<std::uintptr_t>(sys::map_pages(size + kGranule));
  if (mapped == 0) return 0;
  const std::uintptr_t start = round_down(mapped + kGranule, kGranule);
  sys::call(SYS_munmap, mapped, start - mapped);
  if (start != mapped + kGranule) sys::call(SYS_munmap, start + size, mapped + kGranule - start);
  return start;
}

}  // namespace

void end_thread() noexcept {
  const InJemalloc inside;
  if (t_thread_data != nullptr) keep_pages_of_light_thread();
  for (int round = 0; round < 4 && t_thread_data != nullptr; ++round) {
    g_thread_destructor(exchange_thread_data(nullptr));
  }
}

// No other thread was inside jemalloc at the fork, so it needs no handler before one.
void reset_after_fork() noexcept {
  // The handler forgets the other threads, at the price of twenty page faults.
  const int own = t_thread_data != nullptr ? 1 : 0;
  if (g_threads_with_data == own) return;
  g_after_fork();
  g_threads_with_data = own;
}

extern "C" {

// Memory stays readable and writable whatever jemalloc asks, since a wrong free may look at any of it.
void* nmt_je_mmap(void* hint, std::size_t size, int /*protection*/, int flags, int /*file*/, off_t /*offset*/) {
  if ((flags & MAP_FIXED) != 0) {
    return sys::call(SYS_madvise, hint, size, MADV_DONTNEED) == 0 ? hint : MAP_FAILED;
  }
  // As it starts, it tries out the kernel on single pages.
  if (size == sys::page_size() && shared::load(g_jemalloc_bytes) == 0) {
    void* const page = sys::map_pages(size);
    return page != nullptr ? page : MAP_FAILED;
  }
  size = round_up(size, kGranule);
  const std::uintptr_t start = map_granules(size);
  if (start == 0) return MAP_FAILED;
  shared::add(g_jemalloc_bytes, size);
  add_span(record::Span::Use::blocks, start, size);
  for (std::uintptr_t granule = start / kGranule; granule < (start + size) / kGranule; ++granule) {
    __atomic_fetch_or(&g_granules[granule / 64], std::uint64_t{1} << granule % 64, __ATOMIC_RELAXED);
  }
  return reinterpret_cast<void*>(start);
}

// It keeps its address space, and unmaps only those pages and the odd trimmings.
int nmt_je_munmap(void* start, std::size_t size) {
  is_jemallocs(reinterpret_cast<std::uintptr_t>(start)) ? sys::call(SYS_madvise, start, size, MADV_DONTNEED)
                                                        : sys::call(SYS_munmap, start, size);
  return 0;
}

// libc's would set errno, which free must keep.
int nmt_je_madvise(void* start, std::size_t size, int advice) {
  if (advice == MADV_HUGEPAGE) return 0;
  return sys::call(SYS_madvise, start, size, advice) == 0 ? 0 : -1;
}

// The host's seccomp filter may forbid it.
int nmt_je_sched_yield() { return static_cast<int>(sys::call(SYS_sched_yield)); }

// The host's MALLOC_CONF and /etc/malloc.conf are not meant for this copy.
char* nmt_je_secure_getenv(const char* /*name*/) { return nullptr; }
ssize_t nmt_je_readlink(const char* /*path*/, char* /*target*/, std::size_t /*size*/) { return -1; }

int nmt_je_pthread_atfork(void (* /*prepare*/)(), void (* /*parent*/)(), void (*child)()) {
  g_after_fork = child;
  return 0;
}

// A real key could allocate, and its destructor would miss what a thread allocates in the last round of destructors.
int nmt_je_pthread_key_create(pthread_key_t* key, void (*destructor)(void*)) {
  *key = 0;
  g_thread_destructor = destructor;
  return 0;
}
int nmt_je_pthread_setspecific(pthread_key_t /*key*/, void* data) {
  exchange_thread_data(data);
  return 0;
}
}

}  // namespace nmt::track::backend
