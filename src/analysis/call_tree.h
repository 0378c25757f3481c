// Stacks merged by function name, outermost first: what a flame graph draws.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/pair_numbers.h"
#include "analysis/profile.h"

namespace nmt::analysis {

class CallTree {
 public:
  using Index = std::uint32_t;
  static constexpr Index kRoot = 0;

  struct Node {
    Index parent;  // always lower, but for the root's
    Index name;
  };

  // Frames that get one name become one node.
  using Naming = std::function<std::string(const Frame&)>;
  explicit CallTree(Naming naming) : naming_(std::move(naming)) {}

  Index child(Index parent, const std::string& name) { return child(parent, name_index(name)); }
  // The node that ends the site's stack, hung below `base`. Without a stack, it names the library or the category.
  Index add(const Profile& profile, const Site& site, Index base = kRoot);

  const std::vector<Node>& nodes() const { return nodes_.pairs(); }
  const std::vector<std::string>& names() const { return names_; }

 private:
  Index name_index(const std::string& name);
  Index child(Index parent, Index name) { return nodes_.number_of({parent, name}); }

  Naming naming_;
  PairNumbers<Node> nodes_;
  std::vector<std::string> names_{"all"};
  std::unordered_map<std::string, Index> name_indices_;
  std::unordered_map<const Frame*, Index> frame_names_;
};

// What stands in for a stack that was not kept: "[app: libz.so.1]".
std::string stackless_name(const Profile& profile, const Site& site);

}  // namespace nmt::analysis
