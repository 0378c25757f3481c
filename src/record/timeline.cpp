#include "record/timeline.h"

namespace nmt::record {
namespace {

constexpr std::int64_t kFirstPeriodMs = 250;
constexpr std::int64_t kLastPeriodMs = 1000;
constexpr std::int64_t kAgePerPeriod = 240;  // the period starts to grow after one minute, and stops after four
// Sampling visits the whole record, so a large one is sampled less often: about a thousandth of the time. But a trend
// needs a number of samples, in a life of any length.
constexpr std::size_t kRecordBytesPerMs = 8 << 10;
constexpr std::int64_t kFewestSamples = 12;

// Detail is worth most near the present, where a new leak shows, so widths grow with the distance from now. They level
// off at about a tenth of the whole life, which leaves enough old buckets to see a slow trend.
double detail_lost(std::int64_t start_ms, std::int64_t end_ms, std::int64_t now_ms) noexcept {
  constexpr double kPresentMs = 4000;
  constexpr double kWeightOfWholeLife = 3;
  const auto now = static_cast<double>(now_ms);
  const double distance = std::max(now - static_cast<double>(start_ms + end_ms) / 2, 0.0);
  return static_cast<double>(end_ms - start_ms) * (1 / (distance + kPresentMs) + kWeightOfWholeLife / (now + 1));
}

// The bucket that best absorbs its successor. The successor of the newest is the sample being taken.
std::uint32_t cheapest_merge(const Timeline& timeline, std::int64_t now_ms) noexcept {
  const auto start_of = [&](std::size_t index) {
    if (index < kBuckets) return timeline.buckets[index].start_ms;
    return index == kBuckets ? now_ms : now_ms + sample_period_ms(now_ms);
  };
  std::uint32_t best = 0;
  double least = detail_lost(start_of(0), start_of(2), now_ms);
  for (std::uint32_t index = 1; index < kBuckets; ++index) {
    const double lost = detail_lost(start_of(index), start_of(index + 2), now_ms);
    if (lost < least) {
      least = lost;
      best = index;
    }
  }
  return best;
}

}  // namespace

SamplePlan advance(Timeline& timeline, std::int64_t now_ms) noexcept {
  now_ms = std::max(now_ms, timeline.last_sample_ms);
  timeline.last_sample_ms = now_ms;
  const std::uint32_t sample = ++timeline.samples;
  auto& buckets = timeline.buckets;

  if (timeline.bucket_count < kBuckets) {
    const std::uint32_t slot = timeline.bucket_count;
    buckets[slot] = {now_ms, sample, slot};
    ++timeline.bucket_count;
    return {.slot = slot, .opens_bucket = true};
  }

  const std::uint32_t older = cheapest_merge(timeline, now_ms);
  if (older == kBuckets - 1) return {.slot = buckets.back().slot};

  const std::uint32_t freed = buckets[older + 1].slot;
  std::copy(buckets.begin() + older + 2, buckets.end(), buckets.begin() + older + 1);
  buckets.back() = {now_ms, sample, freed};
  return {.slot = freed, .opens_bucket = true, .merges = true, .merge_from = freed, .merge_into = buckets[older].slot};
}

std::int64_t sample_period_ms(std::int64_t age_ms, std::size_t record_bytes) noexcept {
  const std::int64_t by_age = std::clamp(age_ms / kAgePerPeriod, kFirstPeriodMs, kLastPeriodMs);
  const std::int64_t by_cost =
      std::min(static_cast<std::int64_t>(record_bytes / kRecordBytesPerMs), age_ms / kFewestSamples);
  const std::int64_t mean = std::max(by_age, by_cost);
  std::uint64_t hash = static_cast<std::uint64_t>(age_ms) * 0x9e3779b97f4a7c15;
  hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
  return mean * (600 + static_cast<std::int64_t>((hash >> 32) % 801)) / 1000;
}

}  // namespace nmt::record
