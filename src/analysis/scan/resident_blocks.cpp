#include "analysis/scan/resident_blocks.h"

#include <numeric>

#include "base/system.h"
#include "process/error.h"

namespace nmt::analysis {
namespace {

using process::Range;
using ByCategory = std::vector<std::int64_t>;

// Searches backward for the last block that starts in a run of resident pages.
class LastBlockFinder {
 public:
  LastBlockFinder(const Heap& heap, pid_t thread) : heap_(heap), memory_(thread) {}

  std::optional<FoundBlock> find(Range run) {
    // A block that starts further back and reaches the end of the run is large, and has its pages to itself.
    constexpr std::uint64_t kLargestSmallBlock = 16 << 10;
    std::uint64_t end = run.end;
    for (; end > run.start && run.end - end <= kLargestSmallBlock; end -= page_) {
      if (const auto block = last_among(end - page_, memory_.read({end - page_, end}))) return block;
    }
    return last_large({run.start, end});
  }

 private:
  // A large block's header is at the start of a page, or just before its alignment.
  static constexpr std::uint64_t kProbeBytes = 16 + 512;

  std::optional<FoundBlock> last_among(std::uint64_t start, process::Words words) const {
    for (std::size_t i = words.size(); i != 0; i -= 2) {
      if (heap_.is_header(start + (i - 2) * 8, &words[i - 2])) {
        return FoundBlock{start + i * 8, {words[i - 2], words[i - 1]}};
      }
    }
    return std::nullopt;
  }

  std::optional<FoundBlock> last_large(Range range) {
    if (range.empty()) return std::nullopt;
    std::vector<std::uint64_t> places;
    for (std::size_t batch = 8; range.end > range.start;) {
      for (places.clear(); range.end > range.start && places.size() < batch; range.end -= page_) {
        places.push_back(range.end - 16);
      }
      process::Words words = memory_.read_each(places, kProbeBytes);
      for (const std::uint64_t place : places) {
        if (const auto block = last_among(place, words.first(kProbeBytes / 8))) return block;
        words = words.subspan(kProbeBytes / 8);
      }
      batch = std::min<std::size_t>(2 * batch, process::Memory::kPieceBytes / kProbeBytes);
    }
    return last_among(range.start, memory_.read({range.start, range.start + page_}));
  }

  const Heap& heap_;
  process::Memory memory_;
  std::uint64_t page_ = sys::page_size();
};

ByCategory absent_bytes(const Profile& profile, pid_t thread, const process::RangeSet& resident) {
  const Heap heap{profile};
  const process::RangeSet absent = heap.ranges().without(resident);
  LastBlockFinder finder{heap, thread};
  ByCategory bytes(profile.categories.size());
  for (const Range& run : resident.ranges()) {
    const std::optional<FoundBlock> block = absent.find(run.end) != nullptr ? finder.find(run) : std::nullopt;
    if (!block) continue;
    const Site* const site = profile.find(block->header.site());
    if (site == nullptr) continue;
    const Range payload{block->payload, block->payload + block->header.size()};
    bytes[index_of(site->category)] += static_cast<std::int64_t>(absent.size_within(payload));
  }
  return bytes;
}

// What the record alone allows to be absent: all but the first and last page of blocks of a site's mean size.
ByCategory inner_page_bytes(const Profile& profile) {
  ByCategory bytes(profile.categories.size());
  for (const Site& site : profile.sites) {
    if (site.source != record::Source::malloc) continue;
    const std::int64_t touched = site.count * static_cast<std::int64_t>(sys::page_size());
    bytes[index_of(site.category)] += std::max<std::int64_t>(site.bytes - touched, 0);
  }
  return bytes;
}

std::int64_t sum_of(const ByCategory& bytes) { return std::accumulate(bytes.begin(), bytes.end(), std::int64_t{0}); }

// Takes what is above `most` off the categories, in proportion to what each can spare.
void trim(ByCategory& bytes, std::int64_t most, ByCategory spare) {
  for (std::size_t i = 0; i < bytes.size(); ++i) spare[i] = std::min(spare[i], bytes[i]);
  std::int64_t all_spare = sum_of(spare);
  std::int64_t excess = std::min(sum_of(bytes) - most, all_spare);
  for (std::size_t i = 0; i < bytes.size() && excess > 0; ++i) {
    const auto share = static_cast<std::int64_t>(static_cast<__int128>(excess) * spare[i] / all_spare);
    bytes[i] -= share;
    excess -= share;
    all_spare -= spare[i];
  }
}

}  // namespace

ResidentBlocks measure_resident_blocks(const Profile& profile, const process::AddressSpace& space,
                                       const process::RangeSet& resident) {
  ResidentBlocks blocks;
  ByCategory absent(profile.categories.size());
  try {
    absent = absent_bytes(profile, space.thread(), resident);
  } catch (const Error&) {
    blocks.is_estimate = true;
  }
  for (std::size_t i = 0; i < absent.size(); ++i) {
    blocks.bytes.push_back(std::max<std::int64_t>(profile.categories[i].usage.malloc_bytes - absent[i], 0));
  }
  // There is an excess also when the process has freed memory since its record was read, or is partly swapped out.
  const auto most = static_cast<std::int64_t>(resident.size());
  trim(blocks.bytes, most, inner_page_bytes(profile));
  trim(blocks.bytes, most, blocks.bytes);
  return blocks;
}

}  // namespace nmt::analysis
