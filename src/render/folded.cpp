#include "render/folded.h"

#include <algorithm>

#include "analysis/call_tree.h"
#include "render/text.h"

namespace nmt::render {

std::string folded_stacks(const analysis::Profile& profile, const analysis::Measure& measure) {
  using analysis::CallTree;
  CallTree tree{&analysis::Frame::name};
  std::vector<std::int64_t> weights;
  for (const analysis::Site& site : profile.sites) {
    if (measure.of(site) <= 0) continue;
    const CallTree::Index node = tree.add(profile, site);
    weights.resize(tree.nodes().size());
    weights[node] += measure.of(site);
  }

  // The format has no escapes.
  std::vector<std::string> names = tree.names();
  for (std::string& name : names) {
    name = printable(name);
    std::ranges::replace(name, ';', ':');
  }

  std::string text;
  std::vector<CallTree::Index> path;
  for (CallTree::Index leaf = 0; leaf < weights.size(); ++leaf) {
    if (weights[leaf] == 0) continue;
    for (auto node = leaf; node != CallTree::kRoot; node = tree.nodes()[node].parent) path.push_back(node);
    for (; !path.empty(); path.pop_back()) {
      text.append(names[tree.nodes()[path.back()].name]).push_back(path.size() > 1 ? ';' : ' ');
    }
    text.append(std::to_string(weights[leaf])).push_back('\n');
  }
  return text;
}

}  // namespace nmt::render
