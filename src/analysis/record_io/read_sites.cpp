// What each site holds: its counters, and its runs of pages.
#include <algorithm>

#include "analysis/record_io/read_parts.h"
#include "process/page_map.h"
#include "record/totals.h"

namespace nmt::analysis {
namespace {

// TotalsReader is safe on any bytes, but these two kinds of damage would make it slow.
void check_ledgers(const RecordFile& file) {
  const record::View view = file.view();
  std::size_t ledgers = 0;
  std::size_t cells = 0;
  view.for_each<record::Ledger>([&](const record::Ledger& ledger) {
    const record::CellTable table = shared::load(ledger.table);
    file.require(view.array(table.cells, table.count).size() == table.count, "a thread's counters lie outside it");
    ++ledgers;
    cells += table.count;
  });
  file.require(cells <= view.used_bytes() / sizeof(record::Cell), "the threads' counters overlap");
  if (file.is_held()) return;
  std::size_t changing = 0;
  view.for_each<record::Site>([&](const record::Site& site) { changing += site.version % 2; });
  file.require(changing <= ledgers + 1, "more sites are in mid-change than it has threads");
}

template <class Range>
bool is_sane_range(const Range& range) {
  return range.start <= range.end && range.end <= static_cast<std::uint64_t>(kMostBytes);
}

}  // namespace

void read_sites(const RecordFile& file, Profile& profile) {
  check_ledgers(file);
  const record::View view = file.view();
  std::size_t count = 0;
  view.for_each<record::Site>([&](const record::Site&) { ++count; });
  profile.sites.reserve(count + count / 16);

  std::vector<record::TotalsReader::Gathered> scratch(record::TotalsReader::scratch_size(view));
  const record::TotalsReader reader{view, scratch};
  view.for_each<record::Site>([&](const record::Site& site) {
    const record::Source source = shared::load(site.source);
    if (source == record::Source::none) return;
    const record::Totals totals = reader.of(site);
    const auto in_range = [](std::int64_t figure) { return figure > -kMostBytes && figure < kMostBytes; };
    file.require(source <= record::Source::thread_stack && in_range(totals.live_bytes()) &&
                     in_range(totals.live_count()) && totals.allocated.count < kMostBytes &&
                     site.bytes_at_peak < kMostBytes,
                 "a site's counters make no sense");
    profile.sites.push_back({
        .id = record::id_of(view.ref(site)),
        .stack = pending_stack(site.stack),
        .category = site.category,
        .source = source,
        // In a busy process a free can be seen before its allocation.
        .bytes = std::max<std::int64_t>(totals.live_bytes(), 0),
        .count = source == record::Source::malloc ? std::max<std::int64_t>(totals.live_count(), 0) : 0,
        .allocations = totals.allocated.count,
        .allocated_bytes = totals.allocated.bytes,
        .bytes_at_peak = static_cast<std::int64_t>(site.bytes_at_peak),
    });
  });
}

void read_address_space(const RecordFile& file, Profile& profile) {
  const record::View view = file.view();
  const bool held = file.is_held();
  view.for_each<record::Region>([&](const record::Region& entry) {
    const record::SiteId id = shared::load(entry.site);
    const record::Region region = entry;
    Site* const site = const_cast<Site*>(profile.find(id));
    const bool whole = site != nullptr && region.site == id && is_sane_range(region);
    // A live host may be filling the entry, or have made its site since the sites were read.
    if (id == record::SiteId::none || (held && !whole)) return;
    file.require(whole && site->reserved_bytes < kMostBytes, "a mapping makes no sense");
    profile.regions.push_back(region);
    profile.regions.back().committed = std::min(region.committed, region.end - region.start);
    if ((region.flags & record::Region::kAlias) != 0 || site->source == record::Source::malloc) return;
    site->reserved_bytes += static_cast<std::int64_t>(region.end - region.start);
    ++site->count;
  });
  view.for_each<record::Span>([&](const record::Span& entry) {
    if (shared::load(entry.use) == record::Span::Use::none) return;
    const record::Span span = entry;
    const bool whole = span.use <= record::Span::Use::tables && is_sane_range(span);
    file.require(whole || held, "a span of the allocator makes no sense");
    if (whole) profile.spans.push_back(span);
  });
  std::ranges::sort(profile.regions, {}, &record::Region::start);
  std::ranges::sort(profile.spans, {}, &record::Span::start);
}

// The host measures its stacks only when it allocates, and a thread can fill its stack without that.
void measure_thread_stacks(const RecordFile& file, Profile& profile) {
  const record::Header& header = file.view().header();
  // Under such a ceiling, the host counts a stack's growth only once there is room for it.
  const auto refuses = [](const record::Account& account) { return account.ceiling.action == record::Action::fail; };
  if (!profile.live_pid || refuses(header.total) ||
      refuses(header.categories[index_of(record::Category::thread)].account))
    return;
  const process::PageMap pages{*profile.live_pid};
  for (record::Region& region : profile.regions) {
    Site& site = *const_cast<Site*>(profile.find(region.site));
    if (site.source != record::Source::thread_stack) continue;
    const std::uint64_t present = pages.present_bytes(region.start, region.end).value_or(region.committed);
    const auto growth = static_cast<std::int64_t>(present - std::exchange(region.committed, present));
    site.bytes = std::max<std::int64_t>(site.bytes + growth, 0);
    site.allocated_bytes += std::max<std::int64_t>(growth, 0);
  }
}

}  // namespace nmt::analysis
