#pragma once

#include <cstddef>

namespace nmt::heap {

// How HotSpot resizes after a full collection, both the old generation and the metaspace threshold: up at once, to keep
// a share free, and down by growing steps, in case the need comes back.
class Headroom {
 public:
  struct Rules {
    std::size_t min_free_percent;
    std::size_t max_free_percent;
    std::size_t least_capacity;
  };

  explicit Headroom(Rules rules) : rules_(rules) {}

  std::size_t least_for(std::size_t used) const { return capacity_with_free(used, rules_.min_free_percent); }
  // Each call that finds too much free takes a larger step.
  std::size_t shrink_step(std::size_t used, std::size_t capacity);

 private:
  std::size_t capacity_with_free(std::size_t used, std::size_t percent) const;

  Rules rules_;
  std::size_t step_percent_ = 0;
};

}  // namespace nmt::heap
