#include "heap/memory/headroom.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace nmt::heap {

std::size_t Headroom::capacity_with_free(std::size_t used, std::size_t percent) const {
  return percent >= 100 ? SIZE_MAX : std::max(used * 100 / (100 - percent), rules_.least_capacity);
}

std::size_t Headroom::shrink_step(std::size_t used, std::size_t capacity) {
  const std::size_t percent = std::exchange(step_percent_, 0);
  const std::size_t most = capacity_with_free(used, rules_.max_free_percent);
  if (capacity <= most) return 0;
  step_percent_ = std::clamp<std::size_t>(percent * 4, 10, 100);
  return (capacity - most) / 100 * percent;
}

}  // namespace nmt::heap
