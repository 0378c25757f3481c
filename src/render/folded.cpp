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
    name += ';';
  }

  // The text can reach gigabytes, so it is given its room at once.
  constexpr std::size_t kLongestWeight = 20;
  const std::vector<CallTree::Node>& nodes = tree.nodes();
  std::vector<std::size_t> lengths(weights.size());
  std::size_t room = 0;
  for (CallTree::Index node = 1; node < weights.size(); ++node) {
    lengths[node] = lengths[nodes[node].parent] + names[nodes[node].name].size();
    if (weights[node] != 0) room += lengths[node] + kLongestWeight;
  }
  std::string text;
  text.reserve(room);
  for (CallTree::Index leaf = 1; leaf < weights.size(); ++leaf) {
    if (weights[leaf] == 0) continue;
    text.resize(text.size() + lengths[leaf]);
    auto start = text.end();
    for (auto node = leaf; node != CallTree::kRoot; node = nodes[node].parent) {
      start = std::ranges::copy_backward(names[nodes[node].name], start).out;
    }
    text.back() = ' ';
    text.append(std::to_string(weights[leaf])).push_back('\n');
  }
  return text;
}

}  // namespace nmt::render
