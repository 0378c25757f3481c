#include "heap/spaces/free_list.h"

#include <algorithm>
#include <bit>

namespace nmt::heap {

void FreeList::add(std::byte* start, std::size_t size) {
  list({size, start});
  bytes_ += size;
}

void FreeList::list(Hole hole) {
  const std::size_t bin = hole.first / kObjectAlignment;
  if (bin >= kBins) {
    large_.insert(hole);
  } else if (bin != 0) {
    write_at(hole.second, std::exchange(bins_[bin], reinterpret_cast<std::uintptr_t>(hole.second)));
    filled_bins_[bin / 64] |= std::uint64_t{1} << bin % 64;
  }
}

FreeList::Hole FreeList::take_best_listed(std::size_t size, std::size_t smaller_than) {
  for (std::size_t bin = size / kObjectAlignment; bin < kBins; bin = bin / 64 * 64 + 64) {
    const std::uint64_t filled = filled_bins_[bin / 64] >> bin % 64;
    if (filled == 0) continue;
    bin += std::countr_zero(filled);
    if (bin * kObjectAlignment >= smaller_than) return {};
    auto* const start = reinterpret_cast<std::byte*>(bins_[bin]);
    bins_[bin] = read_at<std::uintptr_t>(start);
    if (bins_[bin] == 0) filled_bins_[bin / 64] &= ~(std::uint64_t{1} << bin % 64);
    return {bin * kObjectAlignment, start};
  }
  const auto best = large_.lower_bound(Hole{size, nullptr});
  return best == large_.end() || best->first >= smaller_than ? Hole{} : large_.extract(best).value();
}

std::byte* FreeList::take(std::size_t size) {
  const bool remainder_fits = remainder_.first >= size;
  if (const Hole listed = take_best_listed(size, remainder_fits ? remainder_.first : SIZE_MAX); listed.first != 0) {
    list(std::exchange(remainder_, listed));
  } else if (!remainder_fits) {
    return nullptr;
  }
  bytes_ -= size;
  remainder_.first -= size;
  return std::exchange(remainder_.second, remainder_.second + size);
}

std::size_t FreeList::largest() const {
  std::size_t bin = kBins - 1;
  while (bin != 0 && bins_[bin] == 0) --bin;
  return std::max({bin * kObjectAlignment, remainder_.first, large_.empty() ? 0 : large_.rbegin()->first});
}

}  // namespace nmt::heap
