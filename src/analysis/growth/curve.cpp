#include "analysis/growth/curve.h"

#include <algorithm>
#include <cmath>

#include "record/timeline.h"

namespace nmt::analysis {

void Curve::add(const Curve& other) {
  for (std::size_t point = 0; point < kMaxPoints; ++point) bytes[point] += other.bytes[point];
  // Unrelated holders seldom fall together.
  deepest_fall = std::sqrt(deepest_fall * deepest_fall + other.deepest_fall * other.deepest_fall);
}

TimeAxis::TimeAxis(const Profile& profile) : has_present(profile.process.state != State::exited) {
  const Timeline& timeline = profile.timeline;
  double samples = 1;
  const auto add_point = [&](double milliseconds) {
    at[points] = std::max(milliseconds / 1000, at[points - 1] + 0.001);
    spacing[points] = (at[points] - at[points - 1]) / samples;
    ++points;
  };
  for (std::size_t bucket = 0; bucket < std::min(timeline.buckets.size(), record::kBuckets); ++bucket) {
    add_point(static_cast<double>(timeline.buckets[bucket].start_ms));
    samples = std::max(timeline.buckets[bucket].samples, 1U);
  }
  const auto age_ms = static_cast<double>(profile.process.age_ms);
  // An allocation after the next sample was due would have taken it.
  const double due_ms = static_cast<double>(timeline.last_sample_ms) +
                        static_cast<double>(record::sample_period_ms(timeline.last_sample_ms, profile.record_bytes));
  if (has_present) add_point(std::min(age_ms, due_ms));
  end = std::max(age_ms / 1000, at[last()]);
}

Curve TimeAxis::curve_of(const History& history, std::int64_t bytes_now) const {
  Curve curve{.deepest_fall = static_cast<double>(history.deepest_fall)};
  const std::size_t buckets = points - (has_present ? 2 : 1);
  for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
    curve.bytes[bucket + 1] = static_cast<double>(history.floor(bucket));
  }
  if (has_present) curve.bytes[last()] = static_cast<double>(bytes_now);
  return curve;
}

TimeAxis TimeAxis::until(std::size_t point) const {
  TimeAxis shorter = *this;
  shorter.has_present = has_present && point == last();
  shorter.points = point + 1;
  shorter.end = at[point];
  return shorter;
}

std::size_t TimeAxis::point_at(double seconds) const {
  return std::upper_bound(at.begin() + 1, at.begin() + points, seconds) - at.begin() - 1;
}

}  // namespace nmt::analysis
