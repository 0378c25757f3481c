// Blocks and containers whose memory comes from the tracked allocator.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "track/embedded.h"

namespace nmt::heap {

using record::Category;

// Throws the VmError for native memory that a ceiling or the system refused.
[[noreturn]] void fail_native(Category category, std::size_t size);

struct BlockReleaser {
  void operator()(void* block) const { track::release_block(block); }
};
using NativeBlock = std::unique_ptr<void, BlockReleaser>;

NativeBlock allocate_native(Category category, std::size_t size);

// For the collector's own tables.
template <class T>
struct GcAllocator {
  using value_type = T;

  GcAllocator() = default;
  template <class Other>
  GcAllocator(const GcAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
    return static_cast<T*>(allocate_native(Category::gc, count * sizeof(T)).release());
  }
  void deallocate(T* block, std::size_t /*count*/) { track::release_block(static_cast<void*>(block)); }
  bool operator==(const GcAllocator&) const = default;
};

template <class T>
using GcVector = std::vector<T, GcAllocator<T>>;

// Address space that goes back when this does.
class Reservation {
 public:
  Reservation(Category category, std::size_t size);

  std::byte* begin() const { return start_.get(); }
  std::size_t size() const { return start_.get_deleter().size; }

 private:
  struct Releaser {
    std::size_t size;
    void operator()(std::byte* start) const { track::unreserve(start, size); }
  };

  std::unique_ptr<std::byte, Releaser> start_;
};

}  // namespace nmt::heap
