#include "record/timeline.h"

#include <catch2/catch.hpp>
#include <set>

#include "views/behaviours.h"

namespace nmt::test {

TEST_CASE("each bucket's floor is the least of its samples, through every merge", "[timeline]") {
  Dice dice{1};
  record::Timeline timeline{};
  record::Series series{};
  std::vector<std::uint64_t> samples;
  for (std::int64_t now = 0; samples.size() < 3000; now += static_cast<std::int64_t>(dice.scale(1, 100'000)) - 1) {
    samples.push_back(static_cast<std::uint64_t>(dice.between(0, 1e6)));
    record::add_sample(series, record::advance(timeline, now), samples.back());
  }
  REQUIRE(timeline.bucket_count == record::kBuckets);
  CHECK(timeline.buckets.front().first_sample == 1);
  std::set<std::uint32_t> slots;
  for (std::size_t index = 0; index < record::kBuckets; ++index) {
    const record::Bucket& bucket = timeline.buckets[index];
    const auto end = index + 1 < record::kBuckets ? timeline.buckets[index + 1].first_sample - 1 : samples.size();
    CHECK(series.floor.at(bucket.slot) == *std::min_element(&samples[bucket.first_sample - 1], samples.data() + end));
    CHECK(slots.insert(bucket.slot).second);
  }
}

TEST_CASE("a series remembers its deepest fall", "[timeline]") {
  record::Timeline timeline{};
  record::Series series{};
  for (const std::uint64_t bytes : {10, 50, 40, 20, 90, 70})
    record::add_sample(series, record::advance(timeline, 0), bytes);
  CHECK(series.highest == 90);
  CHECK(series.deepest_fall == 30);
}

TEST_CASE("at any age, buckets show both the last minute and the whole life", "[timeline]") {
  const double life = GENERATE(15.0, 600.0, 86400.0);
  const analysis::Timeline timeline = simulate_life(life, {}).timeline;
  int in_last_minute = 0;
  for (std::size_t bucket = 0; bucket < timeline.buckets.size(); ++bucket) {
    const std::int64_t start_ms = timeline.buckets[bucket].start_ms;
    CHECK(static_cast<double>(timeline.end_ms(bucket) - start_ms) < 0.15 * life * 1000);
    if (timeline.last_sample_ms - start_ms < 60'000) ++in_last_minute;
  }
  CHECK(in_last_minute >= 8);
}

TEST_CASE("samples come four times a second at first, and once a second later, give or take", "[timeline]") {
  const auto [age_ms, mean] = GENERATE(std::pair{0L, 250.0}, std::pair{15 * 86'400'000L, 1000.0});
  std::set<std::int64_t> periods;
  double sum = 0;
  for (std::int64_t step = 0; step < 1000; ++step) {
    const std::int64_t period = record::sample_period_ms(age_ms + step);
    periods.insert(period);
    sum += static_cast<double>(period);
  }
  CHECK(sum / 1000 == Approx(mean).epsilon(0.05));
  CHECK(periods.size() > 100);
  CHECK(static_cast<double>(*periods.begin()) >= 0.6 * mean);
}

TEST_CASE("a huge record is sampled less often, but often enough for a verdict at 15 seconds", "[timeline]") {
  int samples = 0;
  for (std::int64_t now = 5000; now < 15'000; now += record::sample_period_ms(now, record::kMaxRecordBytes)) ++samples;
  CHECK(samples >= 10);
  CHECK(record::sample_period_ms(86'400'000, record::kMaxRecordBytes) > 30'000);
}

}  // namespace nmt::test
