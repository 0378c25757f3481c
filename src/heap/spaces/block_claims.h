#pragma once

#include <array>
#include <cstddef>

#include "heap/object/object.h"

namespace nmt::heap {

// CMS promotes a small object into one of a batch of blocks of just that size. Until the young collection ends, the
// rest of each batch is no use to other sizes, so a promotion can fail while old has megabytes free.
class BlockClaims {
 public:
  // False if the free blocks of other sizes leave too little of old's `room`.
  bool take(std::size_t size, std::size_t room);
  // Gives back the free blocks, and sizes the next batches by this collection's use.
  void release();

 private:
  static constexpr std::size_t kLargestBlock = 2048;
  static constexpr std::size_t kSmallestBatch = 16;
  struct SizeClass {
    std::size_t batch = kSmallestBatch;
    std::size_t free = 0;
    std::size_t taken = 0;
  };

  std::array<SizeClass, kLargestBlock / kObjectAlignment + 1> classes_{};
  std::size_t free_bytes_ = 0;
};

}  // namespace nmt::heap
