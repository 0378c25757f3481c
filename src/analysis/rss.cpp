#include "analysis/rss.h"

#include <map>
#include <utility>

#include "analysis/scan/resident_blocks.h"
#include "analysis/target.h"
#include "process/error.h"

namespace nmt::analysis {
namespace {

using process::Mapping;
using process::Range;
using process::RangeSet;

constexpr std::string_view kAllocator = "allocator";
constexpr std::string_view kTracker = "tracker";
constexpr std::string_view kStacks = "stacks";
constexpr std::string_view kGlobals = "globals";
constexpr std::string_view kFiles = "files";
constexpr std::string_view kBreak = "brk";
constexpr std::string_view kUnexplained;

const std::map<std::string_view, std::string_view> kMeanings{
    {kAllocator, "free space and fragmentation in malloc's pages"},
    {kTracker, "nmt's headers, guards, tables, record and code"},
    {kStacks, "as deep as each thread has gone"},
    {kGlobals, "the data of the program and its libraries"},
    {kFiles, "code and mapped files, which the kernel can drop"},
    {kBreak, "taken with sbrk, by an allocator that is not tracked"},
};

// nmt's library, with the zeroed data that lies between the mappings of its file.
RangeSet library_ranges(const process::AddressSpace& space) {
  std::vector<Range> ranges;
  std::uint64_t last_inode = 0;
  for (const Mapping& mapping : space.mappings()) {
    if (mapping.inode == 0) continue;
    const bool goes_on = std::exchange(last_inode, mapping.inode) == mapping.inode && !ranges.empty();
    if (!process::base_name(mapping.path).starts_with(kLibraryName)) continue;
    ranges.push_back({goes_on ? ranges.back().end : mapping.range.start, mapping.range.end});
  }
  return RangeSet{std::move(ranges)};
}

// The address space that the record explains, by the name of the part.
std::map<std::string_view, RangeSet> recorded_owners(const Profile& profile, const process::AddressSpace& space) {
  std::map<std::string_view, std::vector<Range>> ranges;
  for (const record::Region& region : profile.regions) {
    const Site& site = *profile.find(region.site);
    constexpr std::uint32_t kKindOfFile = record::Region::kFile | record::Region::kMemoryFile;
    if ((region.flags & kKindOfFile) == record::Region::kFile && region.committed == 0) continue;
    const bool is_stack = site.source == record::Source::thread_stack;
    ranges[is_stack ? kStacks : std::string_view{profile.category_of(site).name}].push_back({region.start, region.end});
  }
  for (const RangeSet& own :
       {spans_of(profile, record::Span::Use::tables), record_ranges(profile, space), library_ranges(space)}) {
    ranges[kTracker].append_range(own.ranges());
  }
  std::map<std::string_view, RangeSet> owners;
  for (auto& [name, list] : ranges) owners.emplace(name, std::move(list));
  return owners;
}

// What the kernel's list tells of a mapping that the record does not have. `below` is the one before it.
std::string_view owner_by_place(const Mapping& mapping, const Mapping& below) {
  constexpr std::uint64_t kLargestGuard = 64 << 10;
  const bool follows = below.range.end == mapping.range.start;
  if (mapping.path == "[stack]") return kStacks;
  if (mapping.path == "[heap]") return kBreak;
  if (mapping.path.starts_with("[v")) return kFiles;
  // Zeroed data lies just past a file's own.
  if (follows && below.inode != 0 && below.writable && !below.shared) return kGlobals;
  // libc keeps the stacks of ended threads for the next ones.
  if (follows && !below.readable && below.inode == 0 && below.range.size() <= kLargestGuard) return kStacks;
  return kUnexplained;
}

class RssTally {
 public:
  RssTally(const Profile& profile, pid_t pid)
      : profile_(profile),
        space_(pid),
        heap_(spans_of(profile, record::Span::Use::blocks)),
        owners_(recorded_owners(profile, space_)) {}

  RssAccount add_up() {
    RssAccount account;
    const Mapping nothing;
    const Mapping* below = &nothing;
    for (const Mapping& mapping : space_.mappings()) {
      account.bytes = account.bytes.value_or(0) + static_cast<std::int64_t>(mapping.resident);
      account.swapped_bytes += static_cast<std::int64_t>(mapping.swapped);
      if (mapping.resident != 0) add_mapping(mapping, *below);
      below = &mapping;
    }
    if (split_heap().is_estimate) {
      account.note =
          "Reading its memory is denied, so blocks count as resident as far as the heap is. Root gets exact figures.";
    }
    account.unexplained_bytes = parts_[kUnexplained];
    for (const auto& [name, bytes] : parts_) {
      if (name == kUnexplained || bytes == 0) continue;
      account.parts.push_back({std::string{name}, bytes, kMeanings.contains(name) ? kMeanings.at(name) : ""});
    }
    std::ranges::stable_sort(account.parts, std::greater{}, &RssPart::bytes);
    return account;
  }

 private:
  // The process runs on, so its pages may have changed since the kernel counted them. That count is what gets shared
  // out.
  void add_mapping(const Mapping& mapping, const Mapping& below) {
    std::uint64_t left = mapping.resident;
    const auto give = [&](std::string_view name, std::uint64_t bytes) {
      parts_[name] += static_cast<std::int64_t>(std::min(bytes, left));
      left -= std::min(bytes, left);
    };
    std::optional<RangeSet> pages;
    const auto resident_within = [&](const RangeSet& ranges) {
      if (!pages) pages = space_.resident(mapping);
      return pages->within(ranges);
    };

    if (!heap_.overlapping(mapping.range).empty()) {
      const RangeSet own = resident_within(heap_);
      heap_pages_.append_range(own.ranges());
      give(kAllocator, own.size());
    }
    for (const auto& [name, ranges] : owners_) {
      const std::uint64_t owned = ranges.size_within(mapping.range);
      if (owned != 0) give(name, owned == mapping.range.size() ? left : resident_within(ranges).size());
    }
    if (mapping.inode == 0) return give(owner_by_place(mapping, below), left);
    give(kGlobals, mapping.anonymous);
    give(kFiles, left);
  }

  ResidentBlocks split_heap() {
    ResidentBlocks blocks = measure_resident_blocks(profile_, space_, RangeSet{std::move(heap_pages_)});
    for (std::size_t i = 0; i < blocks.bytes.size(); ++i) {
      const std::int64_t bytes = std::min(blocks.bytes[i], parts_[kAllocator]);
      parts_[profile_.categories[i].name] += bytes;
      parts_[kAllocator] -= bytes;
    }
    return blocks;
  }

  const Profile& profile_;
  process::AddressSpace space_;
  RangeSet heap_;
  std::map<std::string_view, RangeSet> owners_;
  std::vector<Range> heap_pages_;
  std::map<std::string_view, std::int64_t> parts_;
};

}  // namespace

RssAccount account_for_rss(const Profile& profile) {
  if (!profile.live_pid) {
    const bool has_ended = profile.process.state != State::running;
    return {.note = has_ended ? "RSS is not known once a process has ended; the other figures are its last."
                              : "RSS is known only for a running process, by its pid."};
  }
  try {
    RssAccount first = RssTally{profile, *profile.live_pid}.add_up();
    if (first.unexplained_bytes <= first.bytes.value_or(0) / 100) return first;
    // The process runs on, and the profile lacks what it has mapped since.
    const RssAccount second = RssTally{read_profile(profile.target), *profile.live_pid}.add_up();
    return second.unexplained_bytes < first.unexplained_bytes ? second : first;
  } catch (const Error& error) {
    return {.note = fmt::format("RSS is not known: {}.", error.what())};
  }
}

}  // namespace nmt::analysis
