#include "heap/phases/dead_wood.h"

#include <cmath>
#include <numbers>

namespace nmt::heap {
namespace {

// The live bytes below each region, and last the total.
GcVector<std::size_t> live_below_regions(const Space& old, const Extents& live) {
  GcVector<std::size_t> below((old.used() + kRegion - 1) / kRegion + 1);
  for (const Extent& extent : live) {
    const std::size_t end = extent.end() - old.bottom();
    for (std::size_t at = end - extent.size; at < end; at = round_down(at, kRegion) + kRegion) {
      below[at / kRegion + 1] += std::min<std::size_t>(end, round_down(at, kRegion) + kRegion) - at;
    }
  }
  for (std::size_t region = 1; region < below.size(); ++region) below[region] += below[region - 1];
  return below;
}

// HotSpot tolerates the most waste, about 10%, in a space that is half full, and 1% in an empty or a full one.
double tolerated_waste(double density) {
  const auto bell = [](double at) {
    constexpr double kDeviation = 0.8;
    const double distance = (at - 0.5) / kDeviation;
    return std::exp(-0.5 * distance * distance) / (kDeviation * std::sqrt(2 * std::numbers::pi));
  };
  return bell(density) - bell(1) + 0.01;
}

}  // namespace

std::byte* past_small_holes(const Space& old, const Extents& live) {
  std::size_t allowance = old.capacity() * 5 / 100;
  std::byte* kept = old.bottom();
  for (const Extent& extent : live) {
    const std::size_t hole = extent.start - kept;
    if (hole > allowance) return kept;
    allowance -= hole;
    kept = extent.end();
  }
  return static_cast<std::size_t>(old.top() - kept) > allowance ? kept : old.top();
}

std::byte* past_dense_prefix(const Space& old, const Extents& live, bool maximum) {
  const GcVector<std::size_t> below = live_below_regions(old, live);
  const std::size_t regions = below.size() - 1;
  const std::size_t total = below.back();
  const auto dead_below = [&](std::size_t region) { return region * kRegion - below[region]; };
  const auto real = [](std::size_t size) { return static_cast<double>(size); };

  std::size_t best = 0;
  while (best < regions && dead_below(best + 1) == 0) ++best;
  if (maximum) return old.bottom() + best * kRegion;

  const double capacity = real(old.capacity());
  const double waste_limit = std::min(capacity * tolerated_waste(real(total) / capacity), real(old.used() - total));
  double best_ratio = 0;
  for (std::size_t region = best; region + 1 < regions && real(dead_below(region + 1)) <= waste_limit; ++region) {
    const double reclaimed = real(old.used() - total - dead_below(region));
    const double work = real(below[region]) + 1.25 * real(total - below[region]);
    if (reclaimed > best_ratio * work) {
      best = region;
      best_ratio = reclaimed / work;
    }
  }
  return old.bottom() + best * kRegion;
}

}  // namespace nmt::heap
