#include "analysis/profile.h"

#include <algorithm>

#include "process/files.h"

namespace nmt::analysis {

std::string_view name_of(State state) {
  constexpr std::array<std::string_view, 3> kNames{"running", "exited", "killed"};
  return kNames[static_cast<std::size_t>(state)];
}

std::string_view Process::program() const { return arguments.empty() ? "" : process::base_name(arguments.front()); }

std::string Process::command() const {
  std::string text;
  for (const std::string& argument : arguments) text.append(argument).push_back(' ');
  if (!text.empty()) text.pop_back();
  return text;
}

void Profile::add_blind_spot(std::string words) {
  constexpr std::size_t kMost = 100;
  if (blind_spots.size() < kMost && std::ranges::count(blind_spots, words) == 0)
    blind_spots.push_back(std::move(words));
}

std::optional<record::Category> Profile::find_category(std::string_view name) const {
  const auto found = std::ranges::find(categories, name, &Category::name);
  if (found == categories.end()) return std::nullopt;
  return static_cast<record::Category>(found - categories.begin());
}

bool Profile::misses_malloc() const {
  return !blind_spots.empty() && std::ranges::none_of(sites, [](const Site& site) {
    return site.source == record::Source::malloc && site.allocations != 0;
  });
}

const Site* Profile::find(record::SiteId id) const {
  const auto found = std::ranges::lower_bound(sites, id, {}, &Site::id);
  return found != sites.end() && found->id == id ? &*found : nullptr;
}

std::optional<std::string_view> Profile::fact(std::string_view key) const {
  const auto found = facts.find(key);
  if (found == facts.end()) return std::nullopt;
  return found->second;
}

}  // namespace nmt::analysis
