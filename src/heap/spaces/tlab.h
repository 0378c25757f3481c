#pragma once

#include "heap/spaces/space.h"

namespace nmt::heap {

// A thread's own piece of eden, in which allocation is a bump of a pointer.
class Tlab {
 public:
  // Null when it does not fit.
  std::byte* allocate(std::size_t size) {
    if (size > static_cast<std::size_t>(end_ - top_)) return nullptr;
    top_ += size;
    return top_ - size;
  }

  // After allocate has failed. Null if the object must go outside: the rest of this buffer is too large to throw away,
  // or eden has no room for a new one.
  std::byte* allocate_slow(Space& eden, std::size_t size);

  void count_outside(std::size_t size) { allocated_ += size; }

  // Before a collection. Later buffers are sized by the share of eden that the thread put to use.
  void retire(const Space& eden);

 private:
  void drop_buffer();

  std::byte* start_ = nullptr;
  std::byte* top_ = nullptr;
  std::byte* end_ = nullptr;
  std::size_t waste_limit_ = 0;
  std::size_t allocated_ = 0;  // since the last collection, apart from the present buffer
  float share_of_eden_ = 1;
};

}  // namespace nmt::heap
