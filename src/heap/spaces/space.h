#pragma once

#include <algorithm>
#include <cstddef>

namespace nmt::heap {

// A range of the heap that fills from the bottom.
//
// bottom         top          end             limit
// | objects ...  | free ...   | uncommitted   |
class Space {
 public:
  Space() = default;
  Space(std::byte* bottom, std::size_t max_capacity)
      : bottom_(bottom), top_(bottom), end_(bottom), limit_(bottom + max_capacity), never_used_(bottom) {}

  std::byte* bottom() const { return bottom_; }
  std::byte* top() const { return top_; }
  std::size_t used() const { return top_ - bottom_; }
  std::size_t free() const { return end_ - top_; }
  std::size_t capacity() const { return end_ - bottom_; }
  std::size_t max_capacity() const { return limit_ - bottom_; }
  bool empty() const { return top_ == bottom_; }

  // Null when it does not fit. The memory may hold anything: see zero.
  std::byte* allocate(std::size_t size) {
    if (size > free()) return nullptr;
    top_ += size;
    return top_ - size;
  }
  void set_top(std::byte* top) {
    never_used_ = std::max(never_used_, top_);
    top_ = top;
  }
  void clear() { set_top(bottom_); }

  // For memory that was just allocated. Pages that are still as the system gave them are left untouched.
  void zero(std::byte* start, std::size_t size) const {
    if (start < never_used_) std::fill(start, std::min(start + size, never_used_), std::byte{});
  }

  // Commits or uncommits, in whole pages, and never below the top. False when a ceiling or the system refuses.
  bool resize(std::size_t capacity);

 private:
  std::byte* bottom_ = nullptr;
  std::byte* top_ = nullptr;
  std::byte* end_ = nullptr;
  std::byte* limit_ = nullptr;
  std::byte* never_used_ = nullptr;
};

}  // namespace nmt::heap
