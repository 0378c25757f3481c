// Sizes as people write and read them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/fixed_text.h"

namespace nmt {

// Bytes, or a number with k, m, g or t: powers of 1024, in either case, with an optional `b` or `ib`.
// A number with a unit may have a fraction, as in 1.5g.
std::optional<std::uint64_t> parse_size(std::string_view text) noexcept;

// "512 B", "1.5 KiB", "-64.0 MiB".
FixedText<15> size_text(std::int64_t bytes) noexcept;

constexpr std::uint64_t round_down(std::uint64_t value, std::uint64_t step) noexcept { return value / step * step; }
constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t step) noexcept {
  return round_down(value + step - 1, step);
}

// A difference that stops at zero.
constexpr std::size_t excess(std::size_t size, std::size_t over) { return size > over ? size - over : 0; }

}  // namespace nmt
