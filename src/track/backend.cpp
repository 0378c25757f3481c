#include "track/backend.h"

#include <jemalloc/jemalloc.h>

#include "base/system.h"
#include "track/gate.h"

extern "C" {
void* je_mallocx(std::size_t size, int flags) noexcept;
std::size_t je_xallocx(void* memory, std::size_t size, std::size_t extra, int flags) noexcept;
std::size_t je_nallocx(std::size_t size, int flags) noexcept;
int je_mallctl(const char* name, void* old, std::size_t* old_size, void* value, std::size_t size) noexcept;

extern bool je_opt_cache_oblivious;
const char* je_malloc_conf = "dirty_decay_ms:1000,muzzy_decay_ms:0";
}

namespace nmt::track::backend {
namespace {

constexpr std::size_t kSizeWorthProbing = std::size_t{256} << 20;

// The interrupted call may be in the middle of changing this thread's cache.
int cache_flags() noexcept { return is_nested() ? MALLOCX_TCACHE_NONE : 0; }

// jemalloc reserves without being charged, so on its own it would grant a terabyte where glibc is refused.
bool system_would_grant(std::size_t size) noexcept {
  if (size < kSizeWorthProbing) return true;
  const long probe = sys::call(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (!sys::failed(probe)) return sys::call(SYS_munmap, probe, size) == 0;
  // If a plain reservation fails too, address space is what is short, and jemalloc may hold enough of it already.
  std::byte* const reservation = sys::map_pages(size, PROT_NONE);
  return reservation == nullptr || sys::call(SYS_munmap, reservation, size) != 0;
}

}  // namespace

// This saves a page on every large block. Version 5.3.0 has the option, but cannot parse it.
void start() noexcept { je_opt_cache_oblivious = false; }

void* allocate(std::size_t size, bool zeroed) noexcept {
  return system_would_grant(size) ? je_mallocx(size, cache_flags() | (zeroed ? MALLOCX_ZERO : 0)) : nullptr;
}

void release(void* memory, std::size_t size) noexcept { je_sdallocx(memory, size, cache_flags()); }

bool resize_in_place(void* memory, std::size_t old_size, std::size_t new_size) noexcept {
  constexpr std::size_t kSmallestExtent = 16 << 10;
  if (old_size == new_size) return true;
  const std::size_t wanted = je_nallocx(new_size, 0);
  if (wanted == je_nallocx(old_size, 0)) return true;
  if (old_size < kSmallestExtent || new_size < kSmallestExtent) return false;
  return (new_size < old_size || system_would_grant(new_size - old_size)) &&
         je_xallocx(memory, new_size, 0, 0) == wanted;
}

void trim() noexcept {
  je_mallctl("thread.tcache.flush", nullptr, nullptr, nullptr, 0);
  static_assert(MALLCTL_ARENAS_ALL == 4096);
  je_mallctl("arena.4096.purge", nullptr, nullptr, nullptr, 0);
}

}  // namespace nmt::track::backend
