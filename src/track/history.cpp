#include "track/history.h"

#include <utility>

#include "base/system.h"
#include "record/history.h"
#include "record/timeline.h"
#include "stack/side_stack.h"
#include "track/backend.h"
#include "track/gate.h"
#include "track/thread_stacks.h"

namespace nmt::track {
namespace {

using record::Ref;
using record::Series;
using record::Site;

constexpr std::int32_t kLongestStride = 64;
// A stride that a short burst had earned would outlast it, and leave a slow leak unsampled for a minute.
constexpr std::uint32_t kLongestBurst = 512;
// A site that held less than this, unchanged, and then nothing, is not worth a series.
constexpr std::uint64_t kForgettableBytes = 4096;

std::int64_t g_next_sample_ms = 0;

std::int64_t age_ms() noexcept { return sys::monotonic_ms() - header().process.started_monotonic_ms; }

Ref<Series> make_series() noexcept {
  const auto series = make<Series>();
  if (!series) shared::add(header().losses.series, 1);
  return series;
}

// Writes out the history that a site had without a series, by the buckets as they were before this sample.
void give_series(Site& site, const record::Timeline& before) noexcept {
  const Ref<Series> series = make_series();
  if (!series) return;
  for (const record::Bucket& bucket : std::span{before.buckets.data(), before.bucket_count}) {
    at(series).floor[bucket.slot] = record::floor_in(record_view(), site, bucket);
  }
  at(series).highest = site.sampled_bytes;
  site.series_or_since = series.offset & 0x7fffffff;
  site.has_series = 1;
}

void sample_site(Site& site, std::uint64_t bytes, const record::Timeline& before,
                 const record::SamplePlan& plan) noexcept {
  if (!site.has_series && bytes == site.sampled_bytes) return;
  const bool is_worth_series = site.sampled_bytes != 0 && (bytes != 0 || site.sampled_bytes >= kForgettableBytes);
  if (!site.has_series && is_worth_series) give_series(site, before);
  if (site.has_series) {
    record::add_sample(at(Ref<Series>{site.series_or_since}), plan, bytes);
  } else {
    site.series_or_since = header().timeline.samples & 0x7fffffff;
  }
  site.sampled_bytes = bytes;
}

void take_sample(std::int64_t now_ms) noexcept {
  record::Timeline& timeline = header().timeline;
  const record::Timeline before = timeline;
  shared::add(timeline.version, 1);
  const record::SamplePlan plan = record::advance(timeline, now_ms);
  std::array<std::uint64_t, record::kMaxCategories> held{};
  for_each_holder([&](Site& site, std::uint64_t bytes) {
    held[record::index_of(site.category)] += bytes;
    sample_site(site, bytes, before, plan);
  });
  for (std::size_t index = 0; index < held.size(); ++index) {
    Ref<Series>& history = header().categories[index].history;
    if (!history && held[index] != 0) history = make_series();
    if (history) record::add_sample(at(history), plan, held[index]);
  }
  shared::add(timeline.version, 1);
}

}  // namespace

void look_at_clock(ThreadState& thread) noexcept {
  const std::int64_t now_ms = age_ms();
  const bool is_quick = now_ms - std::exchange(thread.clock_ms, now_ms) < 10;
  thread.quick_looks = is_quick ? std::min(thread.quick_looks + 1, kLongestBurst) : 0;
  const bool is_racing = thread.quick_looks == kLongestBurst;
  thread.clock_stride = is_racing ? std::min(thread.clock_stride * 4, kLongestStride) : 1;
  thread.clock_countdown = thread.clock_stride - 1;

  std::int64_t due_ms = shared::load(g_next_sample_ms);
  if (now_ms < due_ms || now_ms < record::sample_period_ms(0) || is_nested()) return;
  const std::int64_t wait_ms = record::sample_period_ms(now_ms, record_bytes().size());
  if (!shared::replace(g_next_sample_ms, due_ms, now_ms + wait_ms)) return;
  backend::age_free_pages();
  measure_thread_stacks(thread);
  stack::on_side_stack([] { take_sample(age_ms()); });
}

void note_level(std::int64_t bytes) noexcept {
  // The margin is 1%, and up to 12% where there are so many sites that visiting them all would be felt.
  const auto is_new_peak = [bytes] {
    const auto by_cost = static_cast<std::int64_t>(record_bytes().size()) * 4;
    return bytes - shared::load(header().peak_snapshot_bytes) > std::clamp(by_cost, bytes / 100, bytes / 8);
  };
  if (bytes <= 0 || !is_new_peak()) return;
  stack::on_side_stack([&] {
    if (!is_new_peak()) return;
    for_each_holder([](Site& site, std::uint64_t held) {
      if (site.bytes_at_peak != held) site.bytes_at_peak = held;
    });
    header().peak_snapshot_ms = age_ms();
    shared::store(header().peak_snapshot_bytes, bytes);
  });
}

}  // namespace nmt::track
