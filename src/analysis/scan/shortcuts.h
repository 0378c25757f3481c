// A list that is scattered over the heap can only be followed one cache miss at a time. Shortcuts lead far along it, so
// that marking can follow many stretches at once. Each stands for a real path, so they change nothing that is
// reachable.
#pragma once

#include "analysis/scan/block_graph.h"

namespace nmt::analysis {

class Shortcuts {
 public:
  using Index = BlockGraph::Index;

  explicit Shortcuts(const BlockGraph& graph);

  // Some block that this one leads to, or kNone.
  Index from(Index block) const { return block % kSpacing == 0 ? ends_[block / kSpacing] : BlockGraph::kNone; }

 private:
  // One block in this many has a shortcut, mostly to the next such block on its path.
  static constexpr Index kSpacing = 256;

  struct Walk {
    Index start;
    Index at = start;
    Index previous = start;
    Index steps = 0;
  };

  // False once the walk has ended.
  static bool step(const BlockGraph& graph, Walk& walk);

  std::vector<Index> ends_;
};

}  // namespace nmt::analysis
