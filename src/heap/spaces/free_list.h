#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <set>
#include <utility>

#include "heap/memory/tracked.h"
#include "heap/object/object.h"

namespace nmt::heap {

// The holes that a sweep leaves, handed out by best fit. Small ones are linked through their own first word.
class FreeList {
 public:
  void add(std::byte* start, std::size_t size);
  // Null when no single hole is large enough.
  std::byte* take(std::size_t size);
  void clear() { *this = {}; }

  std::size_t bytes() const { return bytes_; }
  std::size_t largest() const;

 private:
  using Hole = std::pair<std::size_t, std::byte*>;
  static constexpr std::size_t kBins = 256;  // one for each size below 2 KiB

  Hole take_best_listed(std::size_t size, std::size_t smaller_than);
  void list(Hole hole);

  std::array<std::uintptr_t, kBins> bins_{};
  std::array<std::uint64_t, kBins / 64> filled_bins_{};
  std::set<Hole, std::less<>, GcAllocator<Hole>> large_;
  Hole remainder_{};  // of the last hole that was split. It is usually the next best fit too, so it stays unlisted
  std::size_t bytes_ = 0;
};

}  // namespace nmt::heap
