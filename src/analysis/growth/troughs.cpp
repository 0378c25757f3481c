#include "analysis/growth/troughs.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace nmt::analysis {
namespace {

constexpr std::size_t kMostTroughs = 12;

// Student's t that chance passes about once in 100,000 tries, by the number of troughs. A process has many sites, and
// each gets several tries.
constexpr std::array<double, kMostTroughs + 1> kConvincing{0, 0, 0, 3000, 220, 48, 23, 15.5, 12, 10.1, 8.9, 8.1, 7.5};

struct Trough {
  double seconds;
  double bytes;
};

// The lowest point of each of about `parts` periods of equal length, newest first. Lengths must be equal because the
// floor of a short period is higher than that of a long one, and buckets get shorter towards the present.
std::span<const Trough> lowest_points(const TimeAxis& axis, const Curve& curve, std::size_t start, std::size_t parts,
                                      std::array<Trough, kMostTroughs>& room) {
  const double length = (axis.end - axis.at[start]) / static_cast<double>(parts);
  std::size_t count = 0;
  std::size_t lowest = axis.last();
  double period_end = axis.end;
  for (std::size_t point = axis.last(); point >= start; --point) {
    if (curve.bytes[point] < curve.bytes[lowest]) lowest = point;
    const bool ends_period = period_end - axis.at[point] >= 0.95 * length && count + 1 < parts &&
                             axis.at[point] - axis.at[start] >= 0.5 * length;
    if (ends_period || point == start) {
      room[count++] = {axis.at[lowest], curve.bytes[lowest]};
      period_end = axis.at[point];
      lowest = point - 1;
    }
  }
  return std::span{room}.first(count);
}

struct Fit {
  double slope = 0;
  double t_value = 0;
};

Fit fit_line(std::span<const Trough> troughs) {
  const auto count = static_cast<double>(troughs.size());
  Trough mean{};
  for (const Trough& trough : troughs)
    mean = {mean.seconds + trough.seconds / count, mean.bytes + trough.bytes / count};
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (const Trough& trough : troughs) {
    const double x = trough.seconds - mean.seconds;
    const double y = trough.bytes - mean.bytes;
    xx += x * x;
    xy += x * y;
    yy += y * y;
  }
  const double slope = xy / xx;
  // Sizes are whole bytes, so no fit is better than that.
  const double variance = std::max((yy - slope * xy) / (count - 2), 1.0);
  return {slope, slope / std::sqrt(variance / xx)};
}

// A full cache that is sampled between a free and an allocation has two levels, and they can fall into any order.
bool has_enough_levels(std::span<const Trough> troughs) {
  constexpr std::size_t kEnough = 5;
  const auto is_first_of_its_level = [&](const Trough& trough) {
    return &*std::ranges::find(troughs, trough.bytes, &Trough::bytes) == &trough;
  };
  return static_cast<std::size_t>(std::ranges::count_if(troughs, is_first_of_its_level)) >=
         std::min(troughs.size(), kEnough);
}

double fall_after(const TimeAxis& axis, const Curve& curve, std::size_t start) {
  double highest = 0;
  double fall = 0;
  for (std::size_t point = start; point < axis.points; ++point) {
    highest = std::max(highest, curve.bytes[point]);
    fall = std::max(fall, highest - curve.bytes[point]);
  }
  return fall;
}

}  // namespace

std::optional<Growth> find_rising_troughs(const TimeAxis& axis, const Curve& curve, double shortest) {
  std::optional<Growth> best;
  double strongest = 1;
  for (const double share : {1.0, 0.85, 0.7, 0.5, 0.35, 0.25, 0.12, 0.06, 0.03}) {
    if (share * axis.end < 2 * shortest) break;
    const std::size_t start = std::max<std::size_t>(axis.point_at((1 - share) * axis.end), 1);
    // A short stretch must show the falls that this holder is known for, or it may be the upswing of a slower cycle.
    const double least_fall = share < 0.7 ? curve.deepest_fall / 2 : 0;
    if (fall_after(axis, curve, start) <= least_fall) continue;
    for (const std::size_t parts : {3, 4, 5, 6, 7, 8, 10, 12}) {
      std::array<Trough, kMostTroughs> room;
      const auto troughs = lowest_points(axis, curve, start, parts, room);
      if (troughs.size() < 3 || troughs.front().bytes <= troughs.back().bytes) continue;
      const double fall = fall_after(axis, curve, axis.point_at(troughs.back().seconds));
      if (fall <= least_fall) continue;
      const Fit fit = fit_line(troughs);
      const Trough& midway = troughs[std::max<std::size_t>(troughs.size() / 3, 1)];
      const bool goes_on = troughs[0].bytes - midway.bytes >= 0.6 * fit.slope * (troughs[0].seconds - midway.seconds);
      // Troughs that rise by as much as the teeth are high are not chance. If by much more, this is a climb or nothing.
      const double size = (troughs.front().bytes - troughs.back().bytes) / std::max(fall, curve.deepest_fall);
      const double strength = fit.t_value * std::clamp(4 * size, 1.0, 3.0) / kConvincing[troughs.size()];
      if (!goes_on || size > 3 || strength <= strongest || !has_enough_levels(troughs)) continue;
      strongest = strength;
      best = Growth{fit.slope, start};
    }
  }
  return best;
}

}  // namespace nmt::analysis
