// Text built in a fixed buffer. What does not fit is dropped.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <string_view>

namespace nmt {

struct Hex {
  std::uint64_t value;
  int width = 1;
};

template <std::size_t Capacity>
class FixedText {
 public:
  constexpr FixedText() noexcept = default;

  FixedText& operator<<(std::string_view text) noexcept {
    const std::size_t kept = std::min(text.size(), Capacity - size_);
    std::copy_n(text.data(), kept, characters_.data() + size_);
    size_ += kept;
    characters_[size_] = '\0';
    return *this;
  }
  FixedText& operator<<(char character) noexcept { return *this << std::string_view{&character, 1}; }

  template <std::integral Number>
  FixedText& operator<<(Number number) noexcept {
    return append_number(number, 10, 1);
  }
  FixedText& operator<<(Hex number) noexcept { return append_number(number.value, 16, number.width); }

  // For text from the host: control characters could forge lines or steer a terminal.
  FixedText& append_printable(std::string_view text) noexcept {
    for (const char character : text) {
      const auto byte = static_cast<unsigned char>(character);
      const bool ends_c1_control = byte >= 0x80 && byte < 0xa0 && view().ends_with('\xc2');
      if (ends_c1_control) truncate(size_ - 1);
      *this << (byte < 0x20 || byte == 0x7f || ends_c1_control ? '?' : character);
    }
    return *this;
  }

  void truncate(std::size_t size) noexcept {
    size_ = std::min(size, size_);
    characters_[size_] = '\0';
  }

  std::string_view view() const noexcept { return {characters_.data(), std::min(size_, Capacity)}; }
  const char* c_str() const noexcept { return characters_.data(); }
  bool empty() const noexcept { return size_ == 0; }
  bool full() const noexcept { return size_ == Capacity; }

 private:
  template <class Number>
  FixedText& append_number(Number number, int base, int width) noexcept {
    std::array<char, 24> digits;
    const char* end = std::to_chars(digits.begin(), digits.end(), number, base).ptr;
    for (auto length = end - digits.data(); length < width; ++length) *this << '0';
    return *this << std::string_view{digits.data(), end};
  }

  std::size_t size_ = 0;
  std::array<char, Capacity + 1> characters_{};
};

using Path = FixedText<4095>;

}  // namespace nmt
