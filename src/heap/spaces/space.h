#pragma once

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
      : bottom_(bottom), top_(bottom), end_(bottom), limit_(bottom + max_capacity) {}

  std::byte* bottom() const { return bottom_; }
  std::byte* top() const { return top_; }
  std::size_t used() const { return top_ - bottom_; }
  std::size_t free() const { return end_ - top_; }
  std::size_t capacity() const { return end_ - bottom_; }
  std::size_t max_capacity() const { return limit_ - bottom_; }
  bool empty() const { return top_ == bottom_; }

  // Null when it does not fit. The memory may hold anything.
  std::byte* allocate(std::size_t size) {
    if (size > free()) return nullptr;
    top_ += size;
    return top_ - size;
  }
  void set_top(std::byte* top) { top_ = top; }
  void clear() { top_ = bottom_; }

  // Commits or uncommits, in whole pages, and never below the top. False when a ceiling or the system refuses.
  bool resize(std::size_t capacity);

 private:
  std::byte* bottom_ = nullptr;
  std::byte* top_ = nullptr;
  std::byte* end_ = nullptr;
  std::byte* limit_ = nullptr;
};

}  // namespace nmt::heap
