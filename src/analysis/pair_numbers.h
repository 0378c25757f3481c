// Numbers pairs from 1 as they first appear. There can be ten million, too many for a map of nodes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

namespace nmt::analysis {

// A Pair is two 32-bit numbers.
template <class Pair = std::array<std::uint32_t, 2>>
class PairNumbers {
 public:
  std::uint32_t number_of(Pair pair) {
    if (2 * pairs_.size() > slots_.size()) grow(2 * slots_.size());
    std::uint32_t& number = slot_of(pair);
    if (number == 0) {
      number = static_cast<std::uint32_t>(pairs_.size());
      pairs_.push_back(pair);
    }
    return number;
  }

  // By number. The first is all zeros.
  const std::vector<Pair>& pairs() const { return pairs_; }

  void reserve(std::size_t count) {
    pairs_.reserve(count);
    if (2 * count > slots_.size()) grow(std::bit_ceil(2 * count));
  }

 private:
  std::uint32_t& slot_of(Pair pair) {
    const auto bits = std::bit_cast<std::uint64_t>(pair);
    for (std::size_t probe = (bits ^ bits >> 29) * 0x9e3779b97f4a7c15 >> 32;; ++probe) {
      std::uint32_t& number = slots_[probe & (slots_.size() - 1)];
      if (number == 0 || std::bit_cast<std::uint64_t>(pairs_[number]) == bits) return number;
    }
  }

  void grow(std::size_t size) {
    slots_.assign(size, 0);
    for (std::uint32_t number = 1; number < pairs_.size(); ++number) slot_of(pairs_[number]) = number;
  }

  std::vector<Pair> pairs_{Pair{}};
  std::vector<std::uint32_t> slots_{0};
};

}  // namespace nmt::analysis
