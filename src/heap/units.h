#pragma once

#include <cstddef>

namespace nmt::heap {

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;
inline constexpr std::size_t kGiB = 1024 * kMiB;
inline constexpr std::size_t kPage = 4 * kKiB;

}  // namespace nmt::heap
