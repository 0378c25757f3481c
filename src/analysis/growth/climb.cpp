#include "analysis/growth/climb.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace nmt::analysis {
namespace {

constexpr double kShortestSilence = 1.5;  // seconds; a busy machine can stall any program for about this long

double median_of(PerPoint& values, std::size_t count) {
  if (count == 0) return 0;
  std::nth_element(values.begin(), values.begin() + (count - 1) / 2, values.begin() + count);
  return values[(count - 1) / 2];
}

// How a stretch rose. A burst is a run of rises with no pause between them, and a wait runs from one rise to the next.
struct Rhythm {
  std::size_t rises = 0;
  std::size_t bursts = 0;
  std::size_t last_rise = 0;
  double longest_wait = 0;
  double usual_wait = 0;
  double shortest_gap = std::numeric_limits<double>::max();  // between the points that show two rises
  double longest_gap = 0;
  double blur = 0;  // how far such a point can be from its rise
  double largest_burst = 0;
};

// The part of a curve from just before one of its rises to the end.
class Stretch {
 public:
  Stretch(const TimeAxis& axis, const Curve& curve, const PerPoint& kept, std::size_t start)
      : axis_(axis), kept_(kept), start_(start) {
    double fall_within = 0;
    for (std::size_t point = start; point < axis.points; ++point) {
      fall_within = std::max(fall_within, curve.bytes[point] - kept[point]);
    }
    // A fall that ended a warm-up is no reason to doubt a long, clean rise after it.
    const bool outlasts_falls = seconds() >= 0.6 * axis.end && fall_within <= gain() / 20;
    noise_ = outlasts_falls ? fall_within : std::max(fall_within, curve.deepest_fall);
    if (gain() > 0 && stands_out()) measure_rhythm();
  }

  double seconds() const { return axis_.end - axis_.at[start_]; }
  double gain() const { return kept_[axis_.last()] - kept_[start_]; }
  // Otherwise it may be one more tooth of a sawtooth.
  bool stands_out() const { return gain() >= 2.2 * noise_; }
  bool has_many_rises() const { return rhythm_.rises >= kManyRises; }

  bool is_speed_up() const {
    return kept_[start_] - kept_[axis_.point_at(axis_.at[start_] - 3 * seconds())] <= 0.75 * gain();
  }

  bool keeps_time() const { return rhythm_.longest_gap <= 1.3 * rhythm_.shortest_gap + 1.5 * rhythm_.blur; }

  bool is_sporadic() const { return rhythm_.bursts > 1 && rhythm_.longest_gap > 1.7 * rhythm_.shortest_gap; }

  // A few rises can be unrelated events, unless they keep time.
  bool is_habit() const {
    constexpr double kLargeSteps = 64 << 10;
    const bool has_enough = has_many_rises() || (keeps_time() && rhythm_.rises >= (gain() >= kLargeSteps ? 3 : 4));
    return has_enough && rises_midway();
  }

  bool goes_on() const {
    std::size_t last_gain = rhythm_.last_rise;
    while (last_gain > start_ + 1 && kept_[last_gain - 1] >= kept_[axis_.last()] - noise_) --last_gain;
    const double silence = axis_.end - axis_.at[last_gain];
    const double idle = axis_.end - axis_.at[axis_.last()];
    // The less regular the waits, the longer the next one may be. A vector's are each twice the one before.
    const double next_wait = 2.4 * rhythm_.longest_wait - rhythm_.usual_wait;
    const double lasted = axis_.at[last_gain] - axis_.at[start_];
    const double patience = std::max({kShortestSilence, next_wait, lasted / 10, std::min(idle + 1, lasted / 4)});
    return silence <= patience + 1.5 * lasted * noise_ / gain();
  }

  // The line that leaves the start and touches the last third from below: it passes under steps, bursts and teeth.
  struct Line {
    double slope;
    double bulge;      // of the middle above the line, as a share of the gain: growth is slowing
    double overshoot;  // of the end above it, likewise: growth is speeding up
  };
  Line support() const {
    const double active = active_seconds();
    double slope = std::numeric_limits<double>::max();
    for (std::size_t point = axis_.last(); point > start_ && elapsed(point) >= 0.66 * active; --point) {
      slope = std::min(slope, (kept_[point] - kept_[start_]) / elapsed(point));
    }
    const auto above = [&](std::size_t point) { return kept_[point] - kept_[start_] - slope * elapsed(point); };
    std::size_t middle = std::max(axis_.point_at(axis_.at[start_] + 0.7 * active), start_ + 1);
    double bulge = above(middle);
    for (; middle > start_ && elapsed(middle) >= 0.3 * active; --middle) bulge = std::min(bulge, above(middle));
    const double step = rhythm_.bursts >= 3 ? rhythm_.largest_burst : 0;
    return {slope, bulge / gain(), std::max(above(rhythm_.last_rise) - step - noise_, 0.0) / gain()};
  }

 private:
  double elapsed(std::size_t point) const { return axis_.at[point] - axis_.at[start_]; }
  double active_seconds() const { return elapsed(rhythm_.last_rise); }

  bool rises_midway() const {
    const auto point = [&](double share) { return axis_.point_at(axis_.at[start_] + share * active_seconds()); };
    return kept_[std::max(point(0.7), point(0.3) + 1)] - kept_[point(0.3)] >= gain() / 10;
  }

  void measure_rhythm() {
    PerPoint waits;
    double burst = 0;
    for (std::size_t point = start_ + 1; point < axis_.points; ++point) {
      const double rise = kept_[point] - kept_[point - 1];
      if (rise == 0) {
        burst = 0;
        continue;
      }
      if (rhythm_.rises > 0) {
        const double gap = axis_.at[point] - axis_.at[rhythm_.last_rise];
        const double wait = burst == 0 ? gap : axis_.spacing[point];
        waits[rhythm_.rises - 1] = wait;
        rhythm_.longest_wait = std::max(rhythm_.longest_wait, wait);
        rhythm_.shortest_gap = std::min(rhythm_.shortest_gap, gap);
        rhythm_.longest_gap = std::max(rhythm_.longest_gap, gap);
      }
      // Where samples are rare, it is because allocations are: the sample marks the rise.
      const double width = axis_.at[point] - axis_.at[point - 1];
      rhythm_.blur = std::max(rhythm_.blur, width - axis_.spacing[point] + std::min(axis_.spacing[point], 1.0));
      if (burst == 0) ++rhythm_.bursts;
      burst += rise;
      ++rhythm_.rises;
      rhythm_.last_rise = point;
      rhythm_.largest_burst = std::max(rhythm_.largest_burst, burst);
    }
    rhythm_.usual_wait = median_of(waits, rhythm_.rises - 1);
  }

  const TimeAxis& axis_;
  const PerPoint& kept_;
  std::size_t start_;
  double noise_;
  Rhythm rhythm_;
};

}  // namespace

PerPoint kept_bytes(const TimeAxis& axis, const Curve& curve) {
  PerPoint kept = curve.bytes;
  for (std::size_t point = axis.last(); point > 0; --point) kept[point - 1] = std::min(kept[point - 1], kept[point]);
  return kept;
}

// Tries ever shorter stretches, and takes the straightest, with a slight preference for length.
std::optional<Growth> find_climb(const TimeAxis& axis, const Curve& curve, double shortest) {
  constexpr double kMostBulge = 0.06;
  constexpr double kWorthOfLength = 0.03;
  const PerPoint kept = kept_bytes(axis, curve);
  std::optional<Growth> best;
  double least_misfit = std::numeric_limits<double>::max();
  double episode_seconds = 0;
  for (std::size_t start = 0; start < axis.last() && axis.end - axis.at[start] >= shortest; ++start) {
    if (kept[start + 1] == kept[start]) continue;
    const double for_length = kWorthOfLength * std::log(axis.end / (axis.end - axis.at[start]));
    if (for_length >= least_misfit) break;
    const Stretch stretch{axis, curve, kept, start};
    if (episode_seconds == 0 || stretch.is_speed_up()) episode_seconds = stretch.seconds();
    // Seen closely enough, even a curve that is flattening out is a straight line.
    const bool is_short = stretch.seconds() < 0.55 * episode_seconds;
    if (stretch.seconds() < 0.3 * episode_seconds || (is_short && stretch.is_sporadic())) continue;
    if (!stretch.stands_out() || !stretch.is_habit() || !stretch.goes_on()) continue;
    const Stretch::Line line = stretch.support();
    const double misfit = std::abs(line.bulge) + line.overshoot + for_length;
    if (line.bulge > (is_short ? kMostBulge / 3 : kMostBulge) || misfit >= least_misfit) continue;
    least_misfit = misfit;
    best = Growth{line.slope, start};
  }
  return best;
}

bool has_levelled_off(const TimeAxis& axis, const Curve& curve) {
  const PerPoint kept = kept_bytes(axis, curve);
  std::size_t start = 0;
  while (start < axis.last() && kept[start + 1] == kept[start]) ++start;
  const Stretch whole{axis, curve, kept, start};
  return whole.has_many_rises() && !whole.goes_on();
}

}  // namespace nmt::analysis
