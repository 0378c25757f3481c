// Raw memory, from our private copy of jemalloc.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/processor.h"
#include "base/shared.h"

extern "C" {
void* je_malloc(std::size_t size) noexcept;
void je_sdallocx(void* memory, std::size_t size, int flags) noexcept;
}

namespace nmt::track::backend {

// One bit for each granule of address space that jemalloc has. It tells our memory from any other without reading it.
inline constexpr int kGranuleBits = 21;
extern std::array<std::uint64_t, std::size_t{1} << (processor::kAddressBits - kGranuleBits - 6)> g_granules;

// Also false for an address that is not a multiple of 16. Such memory is always readable.
[[gnu::always_inline]] inline bool owns(std::uintptr_t address) noexcept {
  if ((address & ~((std::uintptr_t{1} << processor::kAddressBits) - 16)) != 0) return false;
  const std::uintptr_t granule = address >> kGranuleBits;
  return (shared::load(g_granules[granule / 64], __ATOMIC_RELAXED) >> granule % 64 & 1) != 0;
}

void start() noexcept;

// For a thread that is not nested.
inline void* allocate_small(std::size_t size) noexcept { return je_malloc(size); }
inline void release_small(void* memory, std::size_t size) noexcept { je_sdallocx(memory, size, 0); }

void* allocate(std::size_t size, bool zeroed) noexcept;
void release(void* memory, std::size_t size) noexcept;

// False if the memory would have to move.
bool resize_in_place(void* memory, std::size_t old_size, std::size_t new_size) noexcept;

// Gives free pages back to the system.
void trim() noexcept;

// Gives up this thread's cache. It can still allocate afterwards.
void end_thread() noexcept;
void reset_after_fork() noexcept;

}  // namespace nmt::track::backend
