// A list with a fixed capacity, for code that must not allocate.
#pragma once

#include <array>
#include <cstddef>

namespace nmt {

template <class T, std::size_t Capacity>
class FixedList {
 public:
  // False, with nothing added, when the list is full.
  bool push(const T& item) noexcept {
    if (full()) return false;
    items_[size_++] = item;
    return true;
  }
  void truncate(std::size_t size) noexcept { size_ = size < size_ ? size : size_; }

  std::size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  bool full() const noexcept { return size_ == Capacity; }
  T* begin() noexcept { return items_.data(); }
  T* end() noexcept { return begin() + size_; }
  const T* begin() const noexcept { return items_.data(); }
  const T* end() const noexcept { return begin() + size_; }
  T& operator[](std::size_t index) noexcept { return items_[index]; }
  const T& operator[](std::size_t index) const noexcept { return items_[index]; }

 private:
  std::size_t size_ = 0;
  std::array<T, Capacity> items_{};
};

}  // namespace nmt
