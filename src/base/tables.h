// Memory for the tracker's own tables: apart from the host's blocks, and safe to ask for in a signal handler.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <string_view>

namespace nmt::tables {

// Zeroed, and aligned to 64 from that size up. Null when the system has none.
void* allocate(std::size_t size) noexcept;
void release(void* memory, std::size_t size) noexcept;

// For a large piece that is all used, in no order: it then takes fewer misses in the processor's cache of addresses.
void prefer_huge_pages(void* memory, std::size_t size) noexcept;

template <class T>
T* allocate_array(std::size_t count) noexcept {
  return static_cast<T*>(allocate(count * sizeof(T)));
}

// A terminated copy that is never released; empty when there is no memory.
std::string_view keep(std::string_view text) noexcept;

// `on_mapped` learns of all address space, and `bytes_in_use` is kept current from now on. Call within the first 2 MiB.
void observe(void (*on_mapped)(std::uintptr_t start, std::size_t size) noexcept, std::uint64_t& bytes_in_use) noexcept;

void reset_lock_after_fork() noexcept;

}  // namespace nmt::tables
