#include "views/simulated_life.h"

#include <cmath>

#include "record/timeline.h"

namespace nmt::test {
namespace {

analysis::Timeline as_read(const record::Timeline& kept) {
  analysis::Timeline timeline{.last_sample_ms = kept.last_sample_ms};
  for (std::uint32_t index = 0; index < kept.bucket_count; ++index) {
    const std::uint32_t next = index + 1 < kept.bucket_count ? kept.buckets[index + 1].first_sample : kept.samples + 1;
    timeline.buckets.push_back({kept.buckets[index].start_ms, next - kept.buckets[index].first_sample});
  }
  return timeline;
}

}  // namespace

analysis::Profile simulate_life(double seconds, const std::vector<Holding>& holdings, const Activity& activity) {
  record::Timeline timeline{};
  std::vector<record::Series> series(holdings.size());
  for (double now = 0.001;;) {
    if (activity) now = activity(now);
    if (now >= seconds) break;
    const auto now_ms = static_cast<std::int64_t>(now * 1000);
    const record::SamplePlan plan = record::advance(timeline, now_ms);
    for (std::size_t site = 0; site < holdings.size(); ++site) {
      record::add_sample(series[site], plan, static_cast<std::uint64_t>(holdings[site](now)));
    }
    now += static_cast<double>(record::sample_period_ms(now_ms)) / 1000 + std::fmod(now * 977 + seconds * 131, 0.01);
  }

  analysis::Profile profile{.process = {.pid = 4242, .arguments = {"simulated"}}, .timeline = as_read(timeline)};
  profile.process.age_ms = static_cast<std::int64_t>(seconds * 1000);
  for (const std::string_view name : record::kBuiltInCategories) profile.categories.push_back({std::string{name}});
  for (std::size_t index = 0; index < holdings.size(); ++index) {
    analysis::Site site{.id = static_cast<record::SiteId>(index + 1), .count = 1, .allocations = 1};
    site.bytes = static_cast<std::int64_t>(holdings[index](seconds));
    site.allocated_bytes = 100;
    site.history.sampled_bytes = site.bytes;
    site.history.deepest_fall = series[index].deepest_fall;
    for (std::uint32_t bucket = 0; bucket < timeline.bucket_count; ++bucket) {
      site.history.floors.push_back(series[index].floor[timeline.buckets[bucket].slot]);
    }
    profile.total.malloc_bytes += site.bytes;
    ++profile.total.malloc_count;
    ++profile.total.allocations;
    profile.sites.push_back(std::move(site));
  }
  profile.categories.front().usage = profile.total;
  return profile;
}

void give_stack(analysis::Profile& profile, std::size_t site, const std::vector<std::string>& functions) {
  std::vector<symbols::Location> locations;
  locations.reserve(functions.size());
  for (const std::string& function : functions) locations.push_back({function, "simulated.c", 1});
  profile.sites.at(site).stack = profile.stacks.add_named(locations);
}

}  // namespace nmt::test
