// When free pages go back to the system. jemalloc lets them age by the calls that it gets, so on its own it would keep
// them for ever in a process that frees much and then sits idle.
#pragma once

#include <cstddef>

namespace nmt::track {

// Call once the accounts know of a free of that size.
void consider_purging(std::size_t freed) noexcept;

}  // namespace nmt::track
