// The timeline, and each site's and category's floors in its order.
#include <algorithm>

#include "analysis/record_io/read_parts.h"
#include "base/system.h"

namespace nmt::analysis {
namespace {

using Buckets = std::vector<record::Bucket>;

// A host that is killed while it merges buckets leaves some of them twice.
Buckets buckets_in_order(const RecordFile& file, const record::Timeline& timeline, bool settled) {
  file.require(timeline.bucket_count <= record::kBuckets, "its timeline is too long");
  Buckets buckets;
  for (const record::Bucket& bucket : std::span{timeline.buckets}.first(timeline.bucket_count)) {
    const record::Bucket before = buckets.empty() ? record::Bucket{} : buckets.back();
    const bool in_order = bucket.slot < record::kBuckets && bucket.start_ms >= before.start_ms &&
                          bucket.start_ms <= timeline.last_sample_ms && bucket.first_sample > before.first_sample &&
                          bucket.first_sample <= timeline.samples;
    file.require(in_order || !settled, "its timeline is out of order");
    if (in_order) buckets.push_back(bucket);
  }
  return buckets;
}

History history_from(const RecordFile& file, record::Ref<record::Series> where, const Buckets& buckets) {
  const record::Series* series = file.view().find(where);
  file.require(series != nullptr, "a history lies outside it");
  History history{.deepest_fall = series->deepest_fall};
  history.floors.reserve(buckets.size());
  for (const record::Bucket& bucket : buckets) {
    history.floors.push_back(series->floor[bucket.slot]);
    file.require(history.floors.back() < kMostBytes, "a history makes no sense");
  }
  return history;
}

void read_floors(const RecordFile& file, const Buckets& buckets, Profile& profile) {
  const record::View view = file.view();
  std::size_t series = 0;
  for (Site& site : profile.sites) {
    const record::Site raw = *view.find(site.id);
    if (raw.has_series) {
      file.require(++series <= view.used_bytes() / sizeof(record::Series), "its histories overlap");
      site.history = history_from(file, {raw.series_or_since}, buckets);
    } else {
      const std::uint32_t since = raw.series_or_since;
      const auto first = std::ranges::lower_bound(buckets, since, {}, &record::Bucket::first_sample);
      site.history = {.steady_from = static_cast<std::uint32_t>(first - buckets.begin())};
    }
    site.history.sampled_bytes = raw.sampled_bytes;
    file.require(site.history.sampled_bytes < kMostBytes, "a history makes no sense");
  }
  for (std::size_t i = 0; i < profile.categories.size(); ++i) {
    const record::Ref<record::Series> where = shared::load(view.header().categories[i].history);
    if (!where) continue;
    History& history = profile.categories[i].history = history_from(file, where, buckets);
    history.sampled_bytes = profile.categories[i].usage.bytes();
  }
}

}  // namespace

void read_history(const RecordFile& file, Profile& profile) {
  constexpr int kAttempts = 4;
  constexpr int kMostWaits = 100;
  const record::Timeline& live = file.view().header().timeline;
  const bool held = file.is_held();
  for (int attempt = 1;; ++attempt) {
    // A host that is stopped in mid-sample never finishes it.
    for (int wait = 0; held && wait < kMostWaits && shared::load(live.version) % 2 != 0; ++wait) {
      sys::sleep_microseconds(1000);
    }
    const std::uint32_t version = shared::load(live.version);
    const record::Timeline timeline = live;
    file.require(timeline.last_sample_ms >= 0, "a time is out of range");
    const Buckets buckets = buckets_in_order(file, timeline, !held && version % 2 == 0);
    read_floors(file, buckets, profile);
    if (shared::load(live.version) != version && attempt < kAttempts) continue;

    profile.timeline.last_sample_ms = timeline.last_sample_ms;
    for (std::size_t i = 0; i < buckets.size(); ++i) {
      const std::uint32_t next = i + 1 < buckets.size() ? buckets[i + 1].first_sample : timeline.samples + 1;
      profile.timeline.buckets.push_back({buckets[i].start_ms, next - buckets[i].first_sample});
    }
    return;
  }
}

}  // namespace nmt::analysis
