// Raw memory, from our private copy of jemalloc or, where that would harm the host, as a lone block.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "base/processor.h"
#include "base/shared.h"
#include "track/lone_blocks.h"

extern "C" {
void* je_malloc(std::size_t size) noexcept;
void je_sdallocx(void* memory, std::size_t size, int flags) noexcept;
}

namespace nmt::track::backend {

// One bit for each granule of address space that jemalloc has. It tells our memory from any other without reading it.
inline constexpr int kGranuleBits = 21;
inline constexpr std::size_t kGranule = std::size_t{1} << kGranuleBits;
extern std::array<std::uint64_t, std::size_t{1} << (processor::kAddressBits - kGranuleBits - 6)> g_granules;

// Also false for an address that is not a multiple of 16. Such memory is always readable.
[[gnu::always_inline]] inline bool is_jemallocs(std::uintptr_t address) noexcept {
  if ((address & ~((std::uintptr_t{1} << processor::kAddressBits) - 16)) != 0) return false;
  const std::uintptr_t granule = address >> kGranuleBits;
  return (shared::load(g_granules[granule / 64], __ATOMIC_RELAXED) >> granule % 64 & 1) != 0;
}

// Likewise, and lone blocks too.
inline bool owns(std::uintptr_t address) noexcept {
  return is_jemallocs(address) || (address % 16 == 0 && lone_blocks::contain(address));
}

// The address space that jemalloc has. It never gives any back.
inline constinit std::size_t g_jemalloc_bytes = 0;

// What jemalloc gives for a request: steps of 16 bytes up to 128, then four steps to each doubling.
constexpr std::size_t size_class(std::size_t size) noexcept {
  return ((size - 1) | (std::bit_floor((size - 1) | 64) / 4 - 1)) + 1;
}

// False if there is too little address space.
bool start() noexcept;

// Call when the host's limit on address space or on data may have changed.
void read_limits() noexcept;

// Marks the thread while it is in jemalloc, where it may hold a lock that a signal handler must not wait for.
class InJemalloc {
 public:
  InJemalloc() noexcept { mark(true); }
  ~InJemalloc() { mark(false); }
  InJemalloc(const InJemalloc&) = delete;
  InJemalloc& operator=(const InJemalloc&) = delete;

  static bool was_interrupted() noexcept { return t_inside; }

 private:
  static void mark(bool inside) noexcept {
    shared::keep_order();
    t_inside = inside;
    shared::keep_order();
  }
  static inline constinit thread_local bool t_inside = false;
};

// These two are not for a thread that was interrupted in jemalloc.
inline void* allocate_small(std::size_t size) noexcept {
  const InJemalloc inside;
  return je_malloc(size);
}
inline void release_small(void* memory, std::size_t size) noexcept {
  const InJemalloc inside;
  je_sdallocx(memory, size, 0);
}

void* allocate(std::size_t size, bool zeroed) noexcept;
void release(void* memory, std::size_t size) noexcept;

// Where the memory is now, or null if it would have to be copied.
void* resize(void* memory, std::size_t old_size, std::size_t new_size) noexcept;

// Completes the last release of a large block, and those that signal handlers had to leave.
void release_postponed() noexcept;

// These give free pages back to the system: those that are a second old; all; all, with this thread's cache.
void age_free_pages() noexcept;
void purge() noexcept;
void trim() noexcept;

// jemalloc purges an arena as its last thread ends, and the next short-lived thread would fault it all back in.
void keep_pages_of_light_thread() noexcept;

// Gives up this thread's cache. It can still allocate afterwards.
void end_thread() noexcept;
void reset_after_fork() noexcept;

}  // namespace nmt::track::backend
