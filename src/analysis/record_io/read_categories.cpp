// Categories and the total: sums over the sites, with peaks and ceilings from the accounts.
#include <algorithm>
#include <cstring>

#include "analysis/record_io/read_parts.h"
#include "options/options.h"
#include "record/block.h"

namespace nmt::analysis {
namespace {

// The furthest that any thread has gone above what an account knows.
struct Rises {
  std::array<std::int64_t, record::kMaxCategories> categories{};
  std::int64_t total = 0;
};

void add_site(Usage& usage, const Site& site) {
  usage.allocations += site.allocations;
  if (site.source == record::Source::malloc) {
    usage.malloc_bytes += site.bytes;
    usage.malloc_count += site.count;
  } else {
    usage.committed_bytes += site.bytes;
    // What is committed is reserved, also where a full record could not list the mapping.
    usage.reserved_bytes += std::max(site.reserved_bytes, site.bytes);
  }
}

Rises unsettled_rises(const RecordFile& file) {
  constexpr std::int64_t kMostDrift = kMostBytes / record::kMaxCategories;
  Rises rises;
  file.view().for_each<record::Ledger>([&](const record::Ledger& ledger) {
    std::int64_t sum = 0;
    std::int64_t deepest_fall = 0;
    for (std::size_t i = 0; i < record::kMaxCategories; ++i) {
      const record::Drift drift = ledger.drift[i];
      file.require(
          drift.bytes > -kMostDrift && drift.bytes < kMostDrift && drift.highest >= 0 && drift.highest < kMostDrift,
          "a thread's account makes no sense");
      rises.categories[i] = std::max(rises.categories[i], drift.highest);
      sum += drift.bytes;
      deepest_fall = std::max(deepest_fall, drift.highest - drift.bytes);
    }
    rises.total = std::max(rises.total, sum + deepest_fall);
  });
  return rises;
}

void add_account(const RecordFile& file, Usage& usage, const record::Account& account, std::int64_t rise) {
  const std::int64_t settled = shared::load(account.settled);
  usage.ceiling = shared::load(account.ceiling);
  usage.refusals += account.refusals;
  file.require(usage.ceiling.action <= record::Action::abort && account.peak < kMostBytes && settled > -kMostBytes &&
                   settled < kMostBytes && account.refusals < kMostBytes / record::kMaxCategories,
               "a category's account makes no sense");
  const std::int64_t counted = std::max(account.peak, settled + rise);
  usage.peak_bytes = std::max({usage.peak_bytes, counted, usage.bytes()});
  // Sites are read one after another, so in a busy process their sum can pass a ceiling that was never passed.
  const auto ceiling = static_cast<std::int64_t>(usage.ceiling.bytes);
  if (usage.ceiling.action == record::Action::fail && counted <= ceiling) {
    usage.peak_bytes = std::min(usage.peak_bytes, ceiling);
  }
}

// The record has no block sizes, only their sums, so where a site's blocks differ their guards count as half a step.
std::int64_t header_and_guard_bytes(const Site& site) {
  if (site.source != record::Source::malloc || site.count == 0) return 0;
  const std::size_t guard = site.bytes % site.count == 0 ? record::tail_guard_size(site.bytes / site.count) : 8;
  return site.count * static_cast<std::int64_t>(sizeof(record::BlockHeader) + guard);
}

void add_tracker(const RecordFile& file, Profile& profile) {
  const record::View view = file.view();
  profile.record_bytes = view.header().saved_from_bytes != 0 ? view.header().saved_from_bytes : view.used_bytes();
  profile.table_bytes = view.header().table_bytes;
  file.require(profile.table_bytes < kMostBytes, "the size of the tracker's tables makes no sense");
  Usage& usage = profile.categories[index_of(record::Category::tracker)].usage = {};
  for (const Site& site : profile.sites) usage.malloc_bytes += header_and_guard_bytes(site);
  usage.reserved_bytes = usage.committed_bytes = static_cast<std::int64_t>(profile.record_bytes + profile.table_bytes);
  usage.peak_bytes = usage.bytes();
}

void choose_peak(const RecordFile& file, Profile& profile) {
  const record::Header& header = file.view().header();
  profile.peak = {header.peak_snapshot_bytes, header.peak_snapshot_ms};
  file.require(profile.peak.bytes < kMostBytes, "its peak makes no sense");
  if (profile.total.bytes() < profile.peak.bytes) return;
  profile.peak = {profile.total.bytes(), profile.process.age_ms};
  for (Site& site : profile.sites) site.bytes_at_peak = site.bytes;
}

}  // namespace

void read_categories(const RecordFile& file, Profile& profile) {
  const record::Header& header = file.view().header();
  const std::size_t count = shared::load(header.category_count);
  file.require(count >= record::kBuiltInCategories.size() && count <= record::kMaxCategories,
               "its number of categories is out of range");
  for (std::size_t i = 0; i < count; ++i) {
    const auto& letters = header.categories[i].name;
    const std::string name{letters.data(), strnlen(letters.data(), letters.size())};
    const bool valid = i < record::kBuiltInCategories.size() ? name == record::kBuiltInCategories[i]
                                                             : options::check_category_name(name).empty();
    file.require(valid && !profile.find_category(name), "a category's name is not valid");
    profile.categories.push_back({name});
  }

  Usage& total = profile.total;
  std::int64_t at_peak = 0;
  for (const Site& site : profile.sites) {
    file.require(index_of(site.category) < count, "a site has no category");
    add_site(profile.categories[index_of(site.category)].usage, site);
    add_site(total, site);
    at_peak += site.bytes_at_peak;
    file.require(total.bytes() < kMostBytes && total.reserved_bytes < kMostBytes && at_peak < kMostBytes &&
                     total.malloc_count < kMostBytes / 32 && total.allocations < kMostBytes,
                 "its sites add up to more than a machine can hold");
  }

  const Rises rises = unsettled_rises(file);
  for (std::size_t i = 0; i < count; ++i) {
    Usage& usage = profile.categories[i].usage;
    add_account(file, usage, header.categories[i].account, rises.categories[i]);
    total.refusals += usage.refusals;
    total.peak_bytes = std::max(total.peak_bytes, usage.peak_bytes);
  }
  add_account(file, total, header.total, rises.total);
  add_tracker(file, profile);
  choose_peak(file, profile);
}

}  // namespace nmt::analysis
