#include "process/ranges.h"

namespace nmt::process {

RangeSet::RangeSet(std::vector<Range> ranges) {
  std::ranges::sort(ranges, {}, &Range::start);
  for (const Range& range : ranges) {
    if (range.empty()) continue;
    if (ranges_.empty() || range.start > ranges_.back().end) {
      ranges_.push_back(range);
    } else {
      ranges_.back().end = std::max(ranges_.back().end, range.end);
    }
  }
}

std::span<const Range> RangeSet::overlapping(Range range) const {
  if (range.empty()) return {};
  const auto first = std::ranges::upper_bound(ranges_, range.start, {}, &Range::end);
  return {first, std::ranges::lower_bound(first, ranges_.end(), range.end, {}, &Range::start)};
}

std::uint64_t RangeSet::size() const { return size_within({0, UINT64_MAX}); }

std::uint64_t RangeSet::size_within(Range range) const {
  std::uint64_t size = 0;
  for (const Range& own : overlapping(range)) size += own.within(range).size();
  return size;
}

RangeSet RangeSet::within(const RangeSet& other) const {
  RangeSet common;
  for (const Range& own : ranges_) {
    for (const Range& theirs : other.overlapping(own)) common.ranges_.push_back(own.within(theirs));
  }
  return common;
}

RangeSet RangeSet::without(const RangeSet& other) const {
  RangeSet left;
  for (Range own : ranges_) {
    for (const Range& theirs : other.overlapping(own)) {
      if (theirs.start > own.start) left.ranges_.push_back({own.start, theirs.start});
      own.start = theirs.end;
    }
    if (!own.empty()) left.ranges_.push_back(own);
  }
  return left;
}

}  // namespace nmt::process
