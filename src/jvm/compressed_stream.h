// HotSpot's encoding of numbers in debug information and line tables: UNSIGNED5, from Pack200.
#pragma once

#include "jvm/layout.h"

namespace nmt::jvm {

class CompressedStream {
 public:
  explicit CompressedStream(Address start) noexcept : next_(start) {}

  std::uint8_t byte() noexcept { return read<std::uint8_t>(next_++); }

  // Each byte from 192 up says that another follows, worth 64 times as much.
  std::uint32_t number() noexcept {
    std::uint32_t sum = 0;
    for (int shift = 0;; shift += 6) {
      const std::uint32_t next = byte();
      sum += (next - excluded_) << shift;
      if (next < 192 || shift == 24) return sum;
    }
  }

  std::int32_t signed_number() noexcept {
    const std::uint32_t folded = number();
    return static_cast<std::int32_t>(folded >> 1 ^ -(folded & 1));
  }

 private:
  Address next_;
  std::uint32_t excluded_ = g_layout.java_version >= 20 ? 1 : 0;  // later releases never write a zero byte
};

}  // namespace nmt::jvm
