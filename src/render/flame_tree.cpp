#include "render/flame_tree.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "analysis/call_tree.h"
#include "render/stack_text.h"

namespace nmt::render {
namespace {

using analysis::CallTree;

struct Weighing {
  std::string_view title;
  std::string_view unit;
  std::vector<double> weights;  // of each node, with all below it
};

std::vector<Weighing> weigh(const analysis::Profile& profile, const analysis::GrowthReport& growth, CallTree& tree) {
  std::vector<CallTree::Index> leaves;
  leaves.reserve(profile.sites.size());
  for (const analysis::Site& site : profile.sites) {
    leaves.push_back(tree.add(profile, site, tree.child(CallTree::kRoot, profile.category_of(site).name)));
  }
  std::vector<Weighing> weighings;
  for (const analysis::Measure& measure : analysis::kMeasures) {
    Weighing& weighing = weighings.emplace_back(Weighing{measure.title, measure.is_bytes ? "B" : ""});
    weighing.weights.resize(tree.nodes().size());
    for (std::size_t site = 0; site < leaves.size(); ++site) {
      weighing.weights[leaves[site]] += static_cast<double>(std::max<std::int64_t>(measure.of(profile.sites[site]), 0));
    }
  }
  if (!growth.suspects.empty()) {
    Weighing& weighing = weighings.emplace_back(Weighing{"Growth per hour", "B/h"});
    weighing.weights.resize(tree.nodes().size());
    for (const analysis::Suspect& suspect : growth.suspects) {
      for (const auto& [site, share] : suspect.members) {
        weighing.weights[leaves[site - profile.sites.data()]] += share * suspect.growth.bytes_per_second * 3600;
      }
    }
  }
  for (Weighing& weighing : weighings) {
    for (std::size_t node = tree.nodes().size() - 1; node > 0; --node) {
      weighing.weights[tree.nodes()[node].parent] += weighing.weights[node];
    }
  }
  return weighings;
}

// The nodes with the largest share by any measure, in their order. A parent never ranks below its child.
std::vector<CallTree::Index> heaviest_nodes(const std::vector<Weighing>& weighings) {
  std::vector<double> shares(weighings.front().weights.size());
  for (const Weighing& weighing : weighings) {
    for (std::size_t node = 0; node < shares.size(); ++node) {
      shares[node] = std::max(shares[node], weighing.weights[node] / std::max(weighing.weights[0], 1.0));
    }
  }
  std::vector<CallTree::Index> nodes(shares.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  if (nodes.size() <= kMostFlameBoxes) return nodes;
  std::ranges::nth_element(nodes, nodes.begin() + kMostFlameBoxes, std::less{},
                           [&](CallTree::Index node) { return std::pair{-shares[node], node}; });
  nodes.resize(kMostFlameBoxes);
  std::ranges::sort(nodes);
  return nodes;
}

}  // namespace

Json flame_tree_json(const analysis::Profile& profile, const analysis::GrowthReport& growth,
                     const analysis::Measure& shown) {
  CallTree tree{[](const analysis::Frame& frame) { return short_name(frame.name()); }};
  std::vector<Weighing> weighings = weigh(profile, growth, tree);
  std::ranges::stable_partition(weighings, [&](const Weighing& weighing) { return weighing.title == shown.title; });
  const std::vector<CallTree::Index> kept = heaviest_nodes(weighings);

  Json names = Json::array();
  Json name_numbers = Json::array();
  Json parents = Json::array();
  std::unordered_map<CallTree::Index, std::size_t> renumbered;
  for (const CallTree::Index index : kept) {
    const CallTree::Node& node = tree.nodes()[index];
    const auto [name, is_new] = renumbered.try_emplace(node.name, names.size());
    if (is_new) names.push_back(tree.names()[node.name]);
    name_numbers.push_back(name->second);
    parents.push_back(std::ranges::lower_bound(kept, node.parent) - kept.begin());
  }
  Json measures = Json::array();
  for (const Weighing& weighing : weighings) {
    Json weights = Json::array();
    for (const CallTree::Index index : kept) weights.push_back(std::llround(weighing.weights[index]));
    measures.push_back({{"title", weighing.title}, {"unit", weighing.unit}, {"weights", std::move(weights)}});
  }
  return {{"names", std::move(names)},
          {"name", std::move(name_numbers)},
          {"parent", std::move(parents)},
          {"measures", std::move(measures)},
          {"left_out", tree.nodes().size() - kept.size()}};
}

}  // namespace nmt::render
