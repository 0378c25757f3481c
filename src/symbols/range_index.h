// Finds the range of addresses that holds an address.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace nmt::symbols {

template <class Value>
class RangeIndex {
 public:
  void add(std::uint64_t start, std::uint64_t end, Value value) {
    // Linkers move the ranges of discarded code to 0.
    if (start != 0 && start < end) entries_.push_back({start, end, value});
  }

  // Once, after the last add. Of ranges with the same start, the greatest by `less` is the one that is found.
  template <class Less>
  void sort(Less less) {
    std::sort(entries_.begin(), entries_.end(), [&](const Entry& a, const Entry& b) {
      return a.start != b.start ? a.start < b.start : less(a.value, b.value);
    });
  }
  void sort() { std::ranges::sort(entries_, {}, &Entry::start); }

  Value* find(std::uint64_t address) {
    const auto after = std::ranges::upper_bound(entries_, address, {}, &Entry::start);
    return after != entries_.begin() && address < after[-1].end ? &after[-1].value : nullptr;
  }

 private:
  struct Entry {
    std::uint64_t start;
    std::uint64_t end;
    Value value;
  };
  std::vector<Entry> entries_;
};

}  // namespace nmt::symbols
