// A heap that grows by small blocks touches every new page. The kernel maps a run of them in half the time that it
// takes to fault them in one by one.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "track/backend.h"

namespace nmt::track {

// One thread's part in that. It is told of the small blocks that it takes from jemalloc and gives back.
class FreshPages {
 public:
  void note_taken(const void* memory, std::size_t size) noexcept {
    growth_ += static_cast<std::int64_t>(size);
    const auto address = reinterpret_cast<std::uintptr_t>(memory);
    if (address % backend::kGranule >= shared::load(mark_of(address), __ATOMIC_RELAXED)) advance(address);
  }
  void note_given_back(std::size_t size) noexcept { growth_ -= static_cast<std::int64_t>(size); }

 private:
  // Where a granule's fresh memory starts, as jemalloc uses it from the bottom up. Granules that lie 16 GiB apart share
  // a mark, and the later one goes without help.
  static std::uint32_t& mark_of(std::uintptr_t address) noexcept {
    static constinit std::array<std::uint32_t, 8192> marks{};
    return marks[address / backend::kGranule % marks.size()];
  }
  void advance(std::uintptr_t address) noexcept;

  std::int64_t run_;     // by which this thread last moved a mark
  std::int64_t growth_;  // of small blocks, since then
  std::int64_t streak_;  // of runs that went mostly to small blocks, in bytes
};

}  // namespace nmt::track
