// Every live block, and the blocks that each points into.
#pragma once

#include "analysis/scan/roots.h"

namespace nmt::analysis {

class BlockGraph {
 public:
  using Index = std::uint32_t;
  static constexpr Index kNone = UINT32_MAX;
  static constexpr Index kMostBlocks = kNone - 16;  // the rest are free for marks

  // What a pointer leads to. The block is kNone for a word that only looked like a pointer.
  struct Target {
    Index block = kNone;
    Index first_pointer = 0;  // the block's, repeated here so that a step along a list waits for memory only once
  };
  using Targets = std::span<const Target>;

  // Only copies, as the process waits meanwhile.
  BlockGraph(PausedHost& host, const Roots& roots);
  // Turns addresses into blocks. Call it once, before the questions below.
  void link(const Progress& progress);

  Index size() const { return static_cast<Index>(payloads_.size()); }
  record::BlockHeader header(Index block) const { return {identities_[block], 0}; }

  // The block that an address lies in, or kNone.
  Index find(std::uint64_t address) const { return find_in(slice_of(address), address).block; }
  Targets targets(Index block) const { return between(first_pointer_[block], first_pointer_[block + 1]); }
  Targets root_targets() const { return between(0, first_pointer_[0]); }
  // Starts to fetch what `targets` will read of that block.
  void prefetch(Target target) const {
    __builtin_prefetch(first_pointer_.data() + target.block);
    __builtin_prefetch(pointers_.data() + target.first_pointer);
  }

  // For Heap::walk.
  void begin(const FoundBlock& block);
  void words(process::Words words);
  void end(const FoundBlock& /*block*/, const std::byte* /*step*/) {}

 private:
  // One range of the heap in equal slices of a few blocks each, so that a look-up has little left to search.
  struct Directory {
    int shift;
    std::vector<Index> first_block;  // of each slice, and one more
  };

  static constexpr std::size_t kLinkBatch = 32;

  Targets between(Index first, Index last) const { return {pointers_.data() + first, last - first}; }
  void mark_pointers_end();
  Directory directory_of(process::Range range) const;
  const Index* slice_of(std::uint64_t address) const;
  Target find_in(const Index* slice, std::uint64_t address) const;
  void link_batch(std::span<Target> batch);

  process::RangeSet heap_;
  process::Range extent_;
  std::vector<Directory> directories_;  // one for each range of the heap
  std::vector<std::uint64_t> payloads_;
  std::vector<std::uint64_t> identities_;
  std::vector<Index> first_pointer_;
  std::vector<Target> pointers_;  // before `link`, each has the bits of an address
};

}  // namespace nmt::analysis
