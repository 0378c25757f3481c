#include "process/page_map.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "base/system.h"

namespace nmt::process {
namespace {

bool is_among(PageMap::Pages pages, std::uint64_t entry) {
  const auto bit = [entry](int number) { return (entry >> number & 1) != 0; };
  const bool is_present = bit(63);
  const bool is_stored = is_present || bit(62);
  switch (pages) {
    case PageMap::Pages::present: return is_present;
    case PageMap::Pages::exclusive: return is_present && bit(56);
    case PageMap::Pages::stored: return is_stored;
    case PageMap::Pages::changed: return is_stored && !bit(61);
  }
  std::unreachable();
}

}  // namespace

PageMap::PageMap(pid_t pid) : file_(open_file(fmt::format("/proc/{}/pagemap", pid), O_RDONLY)) {}

std::optional<RangeSet> PageMap::find(Range range, Pages wanted) const {
  const std::uint64_t page = sys::page_size();
  std::array<std::uint64_t, 4096> buffer;
  std::vector<Range> runs;
  for (std::uint64_t next = range.start / page; next < range.end / page;) {
    const std::span entries{buffer.data(), std::min<std::size_t>(buffer.size(), range.end / page - next)};
    const ssize_t size = pread(file_.get(), entries.data(), entries.size_bytes(), static_cast<off_t>(next * 8));
    if (size != static_cast<ssize_t>(entries.size_bytes())) return std::nullopt;
    for (const std::uint64_t entry : entries) {
      const std::uint64_t address = next++ * page;
      if (!is_among(wanted, entry)) continue;
      if (runs.empty() || runs.back().end != address) runs.push_back({address, address});
      runs.back().end += page;
    }
  }
  return RangeSet{std::move(runs)};
}

std::optional<std::uint64_t> PageMap::present_bytes(std::uint64_t start, std::uint64_t end) const {
  const std::optional<RangeSet> present = find({start, end}, Pages::present);
  return present ? std::optional{present->size()} : std::nullopt;
}

}  // namespace nmt::process
