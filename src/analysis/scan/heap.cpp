#include "analysis/scan/heap.h"

namespace nmt::analysis {

using process::Range;
using process::RangeSet;

RangeSet spans_of(const Profile& profile, record::Span::Use use) {
  std::vector<Range> ranges;
  for (const record::Span& span : profile.spans) {
    if (span.use == use) ranges.push_back({span.start, span.end});
  }
  return RangeSet{std::move(ranges)};
}

RangeSet record_ranges(const Profile& profile, const process::AddressSpace& space) {
  const std::optional<process::FileId> file = process::file_id(profile.target.path);
  std::vector<Range> ranges;
  for (const process::Mapping& mapping : space.mappings()) {
    if (mapping.shares(file)) ranges.push_back(mapping.range);
  }
  return RangeSet{std::move(ranges)};
}

Heap::Heap(const Profile& profile) : ranges_(spans_of(profile, record::Span::Use::blocks)) {
  if (!profile.sites.empty()) is_malloc_site_.resize(static_cast<std::size_t>(profile.sites.back().id) + 1);
  for (const Site& site : profile.sites) {
    is_malloc_site_[static_cast<std::size_t>(site.id)] = site.source == record::Source::malloc;
  }
}

// An underflow took part of the checksum, or a realloc has stored the new size and not yet the checksum. What is left
// would match by chance in a large heap, so the site and the size must make sense too.
bool Heap::is_imperfect_header(const FoundBlock& block) const {
  const record::BlockHeader& header = block.header;
  const auto site = static_cast<std::size_t>(header.site());
  if (site >= is_malloc_site_.size() || !is_malloc_site_[site]) return false;
  const bool is_half_stamped = header.state() == record::kChanging && header.seal >> 56 == record::kHeadGuard;
  if (!is_half_stamped && header.underflow_depth(block.payload) == 8) return false;
  const Range* const range = ranges_.find(block.payload);
  return range != nullptr && block.end() <= range->end;
}

}  // namespace nmt::analysis
