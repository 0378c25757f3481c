// Sets of addresses.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace nmt::process {

struct Range {
  std::uint64_t start = 0;
  std::uint64_t end = 0;

  std::uint64_t size() const { return end - start; }
  bool empty() const { return end <= start; }
  bool contains(std::uint64_t address) const { return address >= start && address < end; }
  Range within(Range other) const { return {std::max(start, other.start), std::min(end, other.end)}; }
  bool operator==(const Range&) const = default;
};

class RangeSet {
 public:
  RangeSet() = default;
  // In any order; they may overlap.
  explicit RangeSet(std::vector<Range> ranges);

  // By address; none is empty, and no two touch.
  const std::vector<Range>& ranges() const { return ranges_; }
  // The one that holds the address, or null.
  const Range* find(std::uint64_t address) const {
    const auto next = std::ranges::upper_bound(ranges_, address, {}, &Range::end);
    return next != ranges_.end() && next->start <= address ? &*next : nullptr;
  }

  std::span<const Range> overlapping(Range range) const;

  std::uint64_t size() const;
  std::uint64_t size_within(Range range) const;
  RangeSet within(const RangeSet& other) const;
  RangeSet without(const RangeSet& other) const;

 private:
  std::vector<Range> ranges_;
};

}  // namespace nmt::process
