#pragma once

#include "heap/collectors/padded_average.h"
#include "heap/collectors/pause.h"

namespace nmt::heap {

// Parallel's UseAdaptiveSizePolicy. The real one steers by measured times; this one assumes a busy program, for which
// collections always take more than their 1% of the time.
class AdaptiveSizing {
 public:
  AdaptiveSizing(const JvmFlags& flags, const HeapSizes& sizes, Heap& heap)
      : flags_(flags), sizes_(sizes), heap_(heap) {}

  // That takes spare address space, which a compressed pointer cannot reach in the largest heaps.
  static bool moves_survivors(const JvmFlags& flags, const HeapSizes& sizes);
  static std::size_t largest_survivor(const JvmFlags& flags, const HeapSizes& sizes);

  // Returns the next tenuring threshold.
  unsigned after_young(const YoungPart& young);
  void after_full(Cause cause, std::size_t promotion_forecast);

  // Full collections in a row have freed next to nothing.
  bool overhead_limit_is_near() const { return futile_collections_ + 1 >= kFutileLimit; }
  bool overhead_limit_is_exceeded() const { return futile_collections_ >= kFutileLimit; }

 private:
  static constexpr unsigned kFutileLimit = 5;

  const JvmFlags& flags_;
  const HeapSizes& sizes_;
  Heap& heap_;
  PaddedAverage survived_{10};
  unsigned futile_collections_ = 0;
};

}  // namespace nmt::heap
