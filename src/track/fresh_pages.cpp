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
  const bool is_dense = std::exchange(growth_, 0) >= passed - passed / 3 && run_ != 0;
  const std::int64_t wanted = is_dense ? std::min(run_ + kShortestRun, kLongestRun) : kShortestRun;
  run_ = std::min<std::int64_t>(wanted, backend::kGranule - offset);
  shared::store(mark_of(start), static_cast<std::uint32_t>(offset + run_));
  if (is_dense) sys::call(SYS_madvise, start, run_, arena::kPopulateWrite);
}

}  // namespace nmt::track
