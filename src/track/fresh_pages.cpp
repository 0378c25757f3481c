#include "track/fresh_pages.h"

#include <algorithm>
#include <utility>

#include "base/sizes.h"
#include "track/arena.h"

namespace nmt::track {

void FreshPages::advance(std::uintptr_t address) noexcept {
  constexpr std::int64_t kShortestRun = 64 << 10;
  constexpr std::int64_t kLongestRun = 256 << 10;
  const std::uintptr_t start = round_down(address, sys::page_size());
  const auto offset = static_cast<std::int64_t>(start % backend::kGranule);
  // Where large blocks took much of the last run, they may take the next, and their pages may never be touched.
  const std::int64_t passed = run_ + offset - shared::load(mark_of(start));
  const bool is_dense = std::exchange(growth_, 0) >= passed - passed / 3;
  streak_ = is_dense ? streak_ + run_ : 0;
  // The streak may end with this run, which is then wasted, so it is a small share of the streak.
  const std::int64_t earned = std::min(streak_ / 8 / kShortestRun * kShortestRun, kLongestRun);
  run_ = std::min<std::int64_t>(std::max(earned, kShortestRun), backend::kGranule - offset);
  shared::store(mark_of(start), static_cast<std::uint32_t>(offset + run_));
  if (earned != 0) sys::call(SYS_madvise, start, run_, arena::kPopulateWrite);
}

}  // namespace nmt::track
