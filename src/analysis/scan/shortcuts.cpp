#include "analysis/scan/shortcuts.h"

namespace nmt::analysis {

Shortcuts::Shortcuts(const BlockGraph& graph) : ends_((std::size_t{graph.size()} + kSpacing - 1) / kSpacing) {
  // The walks take turns, so that their waits for memory overlap.
  constexpr std::size_t kWalksAtOnce = 32;
  std::vector<Walk> walks;
  for (std::size_t begun = 0; begun < ends_.size() || !walks.empty();) {
    if (begun < ends_.size() && walks.size() < kWalksAtOnce) walks.push_back({static_cast<Index>(begun++ * kSpacing)});
    for (std::size_t i = walks.size(); i-- > 0;) {
      if (step(graph, walks[i])) continue;
      ends_[walks[i].start / kSpacing] = walks[i].at;
      walks[i] = walks.back();
      walks.pop_back();
    }
  }
}

bool Shortcuts::step(const BlockGraph& graph, Walk& walk) {
  constexpr std::size_t kLinksOfAListNode = 2;
  constexpr Index kMostSteps = 4 * kSpacing;
  const BlockGraph::Targets targets = graph.targets(walk.at);
  for (const BlockGraph::Target target : targets.first(std::min(targets.size(), kLinksOfAListNode))) {
    if (target.block == BlockGraph::kNone || target.block == walk.at || target.block == walk.previous) continue;
    graph.prefetch(target);
    walk = {walk.start, target.block, walk.at, walk.steps + 1};
    return walk.at % kSpacing != 0 && walk.steps < kMostSteps;
  }
  return false;
}

}  // namespace nmt::analysis
