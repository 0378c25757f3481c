#include "analysis/call_tree.h"

#include <fmt/core.h>

#include <ranges>

namespace nmt::analysis {

CallTree::Index CallTree::add(const Profile& profile, const Site& site, Index base) {
  const Stack stack = profile.frames(site);
  if (stack.empty()) return child(base, stackless_name(profile, site));
  for (const Frame* frame : stack | std::views::reverse) {
    const auto [named, is_new] = frame_names_.try_emplace(frame);
    if (is_new) named->second = name_index(naming_(*frame));
    base = child(base, named->second);
  }
  return base;
}

CallTree::Index CallTree::name_index(const std::string& name) {
  const auto [entry, is_new] = name_indices_.try_emplace(name, static_cast<Index>(names_.size()));
  if (is_new) names_.push_back(name);
  return entry->second;
}

std::string stackless_name(const Profile& profile, const Site& site) {
  const std::string_view library = profile.stacks.library(site.stack);
  return fmt::format("[{}{}{}]", profile.category_of(site).name, library.empty() ? "" : ": ", library);
}

}  // namespace nmt::analysis
