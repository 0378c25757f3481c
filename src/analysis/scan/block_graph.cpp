#include "analysis/scan/block_graph.h"

#include <bit>

#include "analysis/scan/huge_pages.h"
#include "process/error.h"

namespace nmt::analysis {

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
    if (word - extent.start < extent.size()) pointers_.push_back(std::bit_cast<Target>(word));
  }
}

BlockGraph::Directory BlockGraph::directory_of(process::Range range) const {
  constexpr std::uint64_t kBlocksPerSlice = 4;
  const auto first = static_cast<Index>(std::ranges::lower_bound(payloads_, range.start) - payloads_.begin());
  const auto last = static_cast<Index>(std::ranges::lower_bound(payloads_, range.end) - payloads_.begin());
  Directory directory{static_cast<int>(std::bit_width(range.size() / ((last - first) / kBlocksPerSlice + 1)))};
  const std::size_t slices = (range.size() >> directory.shift) + 2;
  reserve_huge_pages(directory.first_block, slices);
  directory.first_block.resize(slices);
  Index block = first;
  for (std::uint64_t slice = 0; slice < slices; ++slice) {
    while (block < last && payloads_[block] < range.start + (slice << directory.shift)) ++block;
    directory.first_block[slice] = block;
  }
  return directory;
}

const BlockGraph::Index* BlockGraph::slice_of(std::uint64_t address) const {
  static constexpr std::array<Index, 2> kEmptySlice{};
  const process::Range* const range = heap_.find(address);
  if (range == nullptr) return kEmptySlice.data();
  const Directory& directory = directories_[range - heap_.ranges().data()];
  return &directory.first_block[(address - range->start) >> directory.shift];
}

BlockGraph::Target BlockGraph::find_in(const Index* slice, std::uint64_t address) const {
  const auto after = std::upper_bound(payloads_.begin() + slice[0], payloads_.begin() + slice[1], address);
  if (after == payloads_.begin()) return {};
  const auto block = static_cast<Index>(after - payloads_.begin() - 1);
  const std::uint64_t offset = address - after[-1];
  const std::size_t size = header(block).size();
  // An empty block is pointed to at its end, and so is `new T[0]`, which holds only the count.
  if (offset > size || (offset == size && size != 0 && size != sizeof(std::size_t))) return {};
  return {block, first_pointer_[block]};
}

// Each look-up waits for memory twice, so a batch takes each step together.
void BlockGraph::link_batch(std::span<Target> batch) {
  std::array<const Index*, kLinkBatch> slices;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    slices[i] = slice_of(std::bit_cast<std::uint64_t>(batch[i]));
    __builtin_prefetch(slices[i]);
  }
  for (const Index* const slice : std::span{slices}.first(batch.size())) {
    for (const Index block : {slice[0], slice[1]}) {
      __builtin_prefetch(payloads_.data() + block);
      __builtin_prefetch(identities_.data() + block);
    }
    __builtin_prefetch(first_pointer_.data() + slice[0]);
  }
  for (std::size_t i = 0; i < batch.size(); ++i) batch[i] = find_in(slices[i], std::bit_cast<std::uint64_t>(batch[i]));
}

void BlockGraph::link(const Progress& progress) {
  constexpr std::size_t kStepsPerReport = kLinkBatch << 15;
  for (const process::Range& range : heap_.ranges()) directories_.push_back(directory_of(range));
  for (std::size_t i = 0; i < pointers_.size(); i += kLinkBatch) {
    link_batch(std::span{pointers_}.subspan(i, std::min(kLinkBatch, pointers_.size() - i)));
    if (i % kStepsPerReport != 0 || !progress) continue;
    progress("following pointers", static_cast<double>(i) / static_cast<double>(pointers_.size()));
  }
}

}  // namespace nmt::analysis
