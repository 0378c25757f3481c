// Reading the VM's own structures, in place.
#pragma once

#include <cstdint>
#include <cstring>

#include "base/system.h"
#include "stack/walker.h"

namespace nmt::jvm {

using Address = std::uintptr_t;

template <class T = Address>
T read(Address address) noexcept {
  T value;
  std::memcpy(static_cast<void*>(&value), reinterpret_cast<const void*>(address), sizeof value);
  return value;
}

// For pointers that may be wild. What cannot be read is zero, and is remembered as a failure.
class CheckedMemory {
 public:
  explicit CheckedMemory(stack::Bounds readable = {}) noexcept : readable_(readable) {}

  template <class T = Address>
  T read(Address address) noexcept {
    return holds(address, sizeof(T)) ? jvm::read<T>(address) : T{};
  }

  // The size is at most a page.
  bool holds(Address address, std::size_t size) noexcept {
    has_failed_ = has_failed_ || !is_readable(address) || !is_readable(address + size - 1);
    return !has_failed_;
  }

  bool has_failed() const noexcept { return has_failed_; }

 private:
  static constexpr Address kPageSize = 4096;

  bool is_readable(Address address) noexcept {
    if (readable_.contains(address) || last_page_.contains(address)) return true;
    if (!sys::is_readable(address)) return false;
    last_page_ = {address & ~(kPageSize - 1), (address | (kPageSize - 1)) + 1};
    return true;
  }

  stack::Bounds readable_;
  stack::Bounds last_page_{};
  bool has_failed_ = false;
};

}  // namespace nmt::jvm
