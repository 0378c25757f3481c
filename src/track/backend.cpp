#include "track/backend.h"

#include <jemalloc/jemalloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "base/system.h"
#include "record/block.h"

extern "C" {
void* je_mallocx(std::size_t size, int flags) noexcept;
std::size_t je_xallocx(void* memory, std::size_t size, std::size_t extra, int flags) noexcept;
int je_mallctl(const char* name, void* old, std::size_t* old_size, void* value, std::size_t size) noexcept;

extern bool je_opt_cache_oblivious;
extern std::size_t je_opt_oversize_threshold;
extern std::size_t je_oversize_threshold;
// `thp` has it zero used memory with memset, not by giving it back and faulting it in. It gets no huge pages.
const char* je_malloc_conf =
    "dirty_decay_ms:1000,muzzy_decay_ms:0,dss:disabled,thp:always,lg_extent_max_active_fit:32,"
    "tcache_max:163840,tcache_nslots_large:4";
}

namespace nmt::track::backend {
namespace {

// glibc maps a block by itself always from the first size up, and at the earliest from the second.
constexpr std::size_t kAlwaysLone = std::size_t{32} << 20;
constexpr std::size_t kLoneUnderLimit = std::size_t{128} << 10;

std::uint64_t g_address_limit = RLIM_INFINITY;

// Lies in freed memory, after the header that tells of a double free.
struct Postponed {
  record::BlockHeader kept;
  Postponed* next;
  std::size_t size;
};
static_assert(sizeof(Postponed) == record::footprint(0));
Postponed* g_postponed = nullptr;

// Past tcache_max, jemalloc merges and splits extents at each call. So the last such block to be freed waits until we
// next turn to jemalloc, which is often for the same again. A late write to the block cannot damage this.
class Waiting {
 public:
  static constexpr std::size_t kSmallest = 163840 + 1;

  Waiting() = default;
  Waiting(void* memory, std::size_t size) noexcept
      : word_(reinterpret_cast<std::uintptr_t>(memory) << 16 | size_class(size) / kUnit) {}

  void* memory() const noexcept { return reinterpret_cast<void*>(word_ >> 16); }
  std::size_t size() const noexcept { return (word_ & 0xffff) * kUnit; }
  void release() const noexcept {
    if (word_ != 0) release_small(memory(), size());
  }

 private:
  static constexpr std::size_t kUnit = 4096;
  static_assert(processor::kAddressBits <= 48 && kAlwaysLone / kUnit <= 0xffff);

  std::uint64_t word_ = 0;
};
constinit Waiting g_waiting;

Waiting take_waiting() noexcept {
  return shared::load(g_waiting).size() != 0 ? shared::exchange(g_waiting, {}) : Waiting{};
}

// jemalloc would grant a terabyte where glibc is refused, need room for two copies to grow a block, and keep address
// space that the host wants for something else.
bool is_better_lone(std::size_t size) noexcept {
  return size >= kAlwaysLone ||
         (size >= kLoneUnderLimit && shared::load(g_jemalloc_bytes) + size > shared::load(g_address_limit) / 8);
}

bool is_lone(const void* memory) noexcept { return !is_jemallocs(reinterpret_cast<std::uintptr_t>(memory)); }

// jemalloc aborts if it gets no memory as it starts.
bool has_room_to_start() noexcept {
  constexpr std::size_t kEnough = std::size_t{10} << 20;
  if (g_address_limit == RLIM_INFINITY) return true;
  std::byte* const room = sys::map_pages(kEnough);
  return room != nullptr && sys::call(SYS_munmap, room, kEnough) == 0;
}

static_assert(MALLCTL_ARENAS_ALL == 4096);
void command(const char* name) noexcept {
  if (InJemalloc::was_interrupted()) return;
  release_postponed();
  const InJemalloc inside;
  je_mallctl(name, nullptr, nullptr, nullptr, 0);
}

void postpone_release(void* memory, std::size_t size) noexcept {
  auto* const postponed = static_cast<Postponed*>(memory);
  postponed->size = size;
  postponed->next = shared::load(g_postponed);
  while (!shared::replace(g_postponed, postponed->next, postponed)) {
  }
}

}  // namespace

bool start() noexcept {
  // This saves a page on every large block. Version 5.3.0 has the option, but cannot parse it.
  je_opt_cache_oblivious = false;
  // A free run this long goes back at once, as in glibc. The first arena is made before the option is applied.
  je_oversize_threshold = je_opt_oversize_threshold = 2 * kAlwaysLone;
  read_limits();
  if (!has_room_to_start()) return false;
  // jemalloc opens files as it starts, which later on might be forbidden, or act on a pending cancellation.
  void* const first_block = allocate(1, false);
  if (first_block != nullptr) release(first_block, 1);
  return first_block != nullptr;
}

void read_limits() noexcept {
  shared::store(g_address_limit, std::min(sys::limit_on(RLIMIT_AS), sys::limit_on(RLIMIT_DATA)));
}

void* allocate(std::size_t size, bool zeroed) noexcept {
  if (InJemalloc::was_interrupted()) return lone_blocks::allocate(size);
  const Waiting waiting = take_waiting();
  if (!zeroed && waiting.size() == size_class(size)) return waiting.memory();
  waiting.release();
  release_postponed();
  if (is_better_lone(size)) {
    void* const memory = lone_blocks::allocate(size);
    // Under a limit, jemalloc may hold the address space that is missing.
    const bool is_limited = shared::load(g_address_limit) != RLIM_INFINITY;
    if (memory != nullptr || !is_limited || size > shared::load(g_jemalloc_bytes)) return memory;
  }
  const InJemalloc inside;
  return je_mallocx(size, zeroed ? MALLOCX_ZERO : 0);
}

void release(void* memory, std::size_t size) noexcept {
  if (is_lone(memory)) return lone_blocks::release(memory);
  if (InJemalloc::was_interrupted()) return postpone_release(memory, size);
  if (size < Waiting::kSmallest || size >= kAlwaysLone) return release_small(memory, size);
  shared::exchange(g_waiting, {memory, size}).release();
}

void* resize(void* memory, std::size_t old_size, std::size_t new_size) noexcept {
  constexpr std::size_t kSmallestExtent = 16 << 10;
  if (old_size == new_size) return memory;
  if (is_lone(memory)) return new_size >= kLoneUnderLimit ? lone_blocks::resize(memory, new_size) : nullptr;
  if (InJemalloc::was_interrupted()) return nullptr;
  if (old_size < kSmallestExtent || new_size < kSmallestExtent) return nullptr;
  if (new_size > old_size && is_better_lone(new_size)) {
    // The copies that it left behind as it grew add up to several times its size.
    purge();
    return nullptr;
  }
  release_postponed();
  const InJemalloc inside;
  return je_xallocx(memory, new_size, 0, 0) == size_class(new_size) ? memory : nullptr;
}

void release_postponed() noexcept {
  if (InJemalloc::was_interrupted()) return;
  take_waiting().release();
  if (shared::load(g_postponed) == nullptr) return;
  for (Postponed* next = shared::exchange(g_postponed, nullptr); next != nullptr;) {
    Postponed* const postponed = std::exchange(next, next->next);
    release_small(postponed, postponed->size);
  }
}

void keep_pages_of_light_thread() noexcept {
  constexpr std::uint64_t kLight = 2 << 20;
  std::uint64_t freed = 0;
  std::size_t size = sizeof freed;
  bool is_cached = false;
  // Only a cache that outlasts its thread's tie to the arena sets off the purge.
  if (je_mallctl("thread.deallocated", &freed, &size, nullptr, 0) == 0 && freed < kLight)
    je_mallctl("thread.tcache.enabled", nullptr, nullptr, &is_cached, sizeof is_cached);
}

void age_free_pages() noexcept { command("arena.4096.decay"); }
void purge() noexcept { command("arena.4096.purge"); }

void trim() noexcept {
  command("thread.tcache.flush");
  purge();
}

}  // namespace nmt::track::backend
