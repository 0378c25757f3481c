#include "render/folded.h"

#include <algorithm>

#include "analysis/call_tree.h"
#include "render/text.h"

namespace nmt::render {

void write_folded_stacks(const analysis::Profile& profile, const analysis::Measure& measure,
                         const std::function<void(std::string_view)>& write) {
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

  constexpr std::size_t kPieceSize = 256 << 10;
  const std::vector<CallTree::Node>& nodes = tree.nodes();
  std::vector<CallTree::Index> calls;
  std::string text;
  for (CallTree::Index leaf = 1; leaf < weights.size(); ++leaf) {
    if (weights[leaf] == 0) continue;
    if (text.size() >= kPieceSize) {
      write(text);
      text.clear();
    }
    for (auto node = leaf; node != CallTree::kRoot; node = nodes[node].parent) calls.push_back(nodes[node].name);
    for (; !calls.empty(); calls.pop_back()) text += names[calls.back()];
    text.back() = ' ';
    text.append(std::to_string(weights[leaf])).push_back('\n');
  }
  write(text);
}

}  // namespace nmt::render
