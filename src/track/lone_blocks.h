// Memory for blocks that have a mapping each, which goes back to the system whole. Safe in a signal handler.
#pragma once

#include <cstddef>
#include <cstdint>

namespace nmt::track::lone_blocks {

// Zeroed. Null where the system would refuse glibc too.
void* allocate(std::size_t size) noexcept;
void release(void* memory) noexcept;

// Moves pages instead of copying them. Null if that fails, and then the memory is as it was.
void* resize(void* memory, std::size_t size) noexcept;

[[gnu::cold]] bool contain(std::uintptr_t address) noexcept;

void reset_lock_after_fork() noexcept;

}  // namespace nmt::track::lone_blocks
