#include "analysis/scan/block_graph.h"

#include <sys/mman.h>

#include <bit>

#include "base/sizes.h"
#include "base/system.h"
#include "process/error.h"

namespace nmt::analysis {
namespace {

// Page faults would be a third of the pause.
template <class T>
void reserve_huge_pages(std::vector<T>& array, std::size_t count) {
  array.reserve(count);
  const std::uintptr_t start = round_down(reinterpret_cast<std::uintptr_t>(array.data()), sys::page_size());
  madvise(reinterpret_cast<void*>(start), count * sizeof(T), MADV_HUGEPAGE);
}

}  // namespace

BlockGraph::BlockGraph(PausedHost& host, const Roots& roots) : heap_(host.heap.ranges()) {
  if (!heap_.ranges().empty()) extent_ = {heap_.ranges().front().start, heap_.ranges().back().end};
  const process::RangeSet pages = host.written.within(heap_);
  const std::size_t expected =
      std::min<std::size_t>(host.profile.total.malloc_count, pages.size() / record::footprint(0)) +
      host.pause.threads().size() + 1;
  reserve_huge_pages(payloads_, expected);
  reserve_huge_pages(identities_, expected);
  reserve_huge_pages(first_pointer_, expected);
  reserve_huge_pages(pointers_, 4 * expected);

  host.expect(roots.memory.size() + pages.size());
  words(roots.values);
  host.memory.for_each_piece(roots.memory, [&](std::uint64_t, process::Words piece) { words(piece); });
  host.heap.walk(host.memory, pages, *this);
  mark_pointers_end();
}

void BlockGraph::mark_pointers_end() {
  if (std::max(pointers_.size(), payloads_.size()) >= kMostBlocks) {
    fail("the heap has over 4 billion blocks or pointers, which is more than a scan can hold");
  }
  first_pointer_.push_back(static_cast<Index>(pointers_.size()));
}

void BlockGraph::begin(const FoundBlock& block) {
  mark_pointers_end();
  payloads_.push_back(block.payload);
  identities_.push_back(block.header.identity);
}

void BlockGraph::words(process::Words words) {
  const process::Range extent = extent_;
  for (const std::uint64_t word : words) {
    if (word - extent.start < extent.size()) pointers_.push_back(word);
  }
}

BlockGraph::Directory BlockGraph::directory_of(process::Range range) const {
  constexpr std::uint64_t kBlocksPerSlice = 4;
  const auto first = static_cast<Index>(std::ranges::lower_bound(payloads_, range.start) - payloads_.begin());
  const auto last = static_cast<Index>(std::ranges::lower_bound(payloads_, range.end) - payloads_.begin());
  Directory directory{static_cast<int>(std::bit_width(range.size() / ((last - first) / kBlocksPerSlice + 1)))};
  directory.first_block.resize((range.size() >> directory.shift) + 2);
  Index block = first;
  for (std::uint64_t slice = 0; slice < directory.first_block.size(); ++slice) {
    while (block < last && payloads_[block] < range.start + (slice << directory.shift)) ++block;
    directory.first_block[slice] = block;
  }
  return directory;
}

BlockGraph::Index BlockGraph::find(std::uint64_t address) const {
  const process::Range* const range = heap_.find(address);
  if (range == nullptr) return kNone;
  const Directory& directory = directories_[range - heap_.ranges().data()];
  const Index* const slice = &directory.first_block[(address - range->start) >> directory.shift];
  const auto after = std::upper_bound(payloads_.begin() + slice[0], payloads_.begin() + slice[1], address);
  if (after == payloads_.begin()) return kNone;
  const auto block = static_cast<Index>(after - payloads_.begin() - 1);
  const std::uint64_t offset = address - after[-1];
  const std::size_t size = header(block).size();
  // An empty block is pointed to at its end, and so is `new T[0]`, which holds only the count.
  return offset < size || (offset == size && (size == 0 || size == sizeof(std::size_t))) ? block : kNone;
}

void BlockGraph::link(const Progress& progress) {
  constexpr std::size_t kStepsPerReport = 1 << 20;
  for (const process::Range& range : heap_.ranges()) directories_.push_back(directory_of(range));
  for (std::size_t i = 0; i < pointers_.size(); ++i) {
    pointers_[i] = find(pointers_[i]);
    if (i % kStepsPerReport != 0 || !progress) continue;
    progress("following pointers", static_cast<double>(i) / static_cast<double>(pointers_.size()));
  }
}

}  // namespace nmt::analysis
