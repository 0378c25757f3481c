#include "analysis/ranking.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>

namespace nmt::analysis {

std::int64_t weight_of(const Site& site, Order order) {
  if (order == Order::allocations) return static_cast<std::int64_t>(site.allocations);
  return order == Order::peak ? site.bytes_at_peak : site.bytes;
}

std::vector<const Site*> rank_sites(const Profile& profile, Order order, std::optional<record::Category> category) {
  // The keys are copied out so that sorting stays within the cache.
  std::vector<std::tuple<std::int64_t, std::uint64_t, const Site*>> keyed;
  for (const Site& site : profile.sites) {
    const bool was_used = site.allocations != 0 || site.bytes != 0 || site.count != 0;
    if (was_used && category.value_or(site.category) == site.category) {
      keyed.emplace_back(-weight_of(site, order), ~site.allocated_bytes, &site);
    }
  }
  std::sort(keyed.begin(), keyed.end());
  std::vector<const Site*> ranked;
  ranked.reserve(keyed.size());
  for (const auto& entry : keyed) ranked.push_back(std::get<const Site*>(entry));
  return ranked;
}

Order telling_order(const Profile& profile) {
  const bool cleaned_up = profile.process.state == State::exited && profile.total.bytes() < profile.peak.bytes / 2;
  return cleaned_up ? Order::peak : Order::bytes;
}

std::vector<LibraryShare> app_by_library(const Profile& profile) {
  std::unordered_map<std::string_view, LibraryShare> by_name;
  for (const Site& site : profile.sites) {
    if (site.category != record::Category::app || (site.allocations == 0 && site.bytes == 0)) continue;
    const std::string_view name = profile.stacks.library(site.stack);
    LibraryShare& share = by_name.try_emplace(name, LibraryShare{name}).first->second;
    share.bytes += site.bytes;
    share.bytes_at_peak += site.bytes_at_peak;
    share.blocks += site.source == record::Source::malloc ? site.count : 0;
    share.allocations += site.allocations;
  }
  std::vector<LibraryShare> shares;
  shares.reserve(by_name.size());
  for (const auto& entry : by_name) shares.push_back(entry.second);
  const bool by_peak = telling_order(profile) == Order::peak;
  std::ranges::sort(shares, {}, [&](const LibraryShare& share) {
    return std::tuple{by_peak ? -share.bytes_at_peak : -share.bytes, ~share.allocations, share.name};
  });
  return shares;
}

}  // namespace nmt::analysis
