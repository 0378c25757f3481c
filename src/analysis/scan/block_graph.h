// Every live block, and the blocks that each points into.
#pragma once

#include "analysis/scan/roots.h"

namespace nmt::analysis {

class BlockGraph {
 public:
  using Index = std::uint32_t;
  static constexpr Index kNone = UINT32_MAX;
  static constexpr Index kMostBlocks = kNone - 16;  // the rest are free for marks

  // Only copies, as the process waits meanwhile.
  BlockGraph(PausedHost& host, const Roots& roots);
  // Turns addresses into blocks. Call it once, before the questions below.
  void link(const Progress& progress);

  Index size() const { return static_cast<Index>(payloads_.size()); }
  record::BlockHeader header(Index block) const { return {identities_[block], 0}; }

  // The block that an address lies in, or kNone.
  Index find(std::uint64_t address) const;
  // Blocks, and kNone for words that only looked like pointers.
  process::Words targets(Index block) const { return between(first_pointer_[block], first_pointer_[block + 1]); }
  process::Words root_targets() const { return between(0, first_pointer_[0]); }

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

  process::Words between(Index first, Index last) const { return {pointers_.data() + first, last - first}; }
  void mark_pointers_end();
  Directory directory_of(process::Range range) const;

  process::RangeSet heap_;
  process::Range extent_;
  std::vector<Directory> directories_;  // one for each range of the heap
  std::vector<std::uint64_t> payloads_;
  std::vector<std::uint64_t> identities_;
  std::vector<Index> first_pointer_;
  std::vector<std::uint64_t> pointers_;
};

}  // namespace nmt::analysis
