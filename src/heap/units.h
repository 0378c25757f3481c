#pragma once

#include <cstddef>
#include <string>

#include "base/sizes.h"

namespace nmt::heap {

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;
inline constexpr std::size_t kGiB = 1024 * kMiB;
inline constexpr std::size_t kPage = 4 * kKiB;

// "1.5 MiB"
inline std::string readable(std::size_t bytes) { return size_text(static_cast<std::int64_t>(bytes)).c_str(); }

}  // namespace nmt::heap
