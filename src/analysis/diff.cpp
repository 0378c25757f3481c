#include "analysis/diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "analysis/pair_numbers.h"
#include "process/files.h"

namespace nmt::analysis {
namespace {

// Gives equal stacks of several profiles equal numbers.
class StackMatcher {
 public:
  using Number = std::uint32_t;

  // For each StackId of `profile`.
  std::vector<Number> number_stacks(const Profile& profile, const Profile& other) {
    const Stacks& stacks = profile.stacks;
    std::unordered_map<record::Frame, std::vector<Number>> steps;
    std::vector<Number> numbers(stacks.size() + 1);
    stacks_.reserve(stacks.size());
    for (std::size_t id = 1; id <= stacks.size(); ++id) {
      const Stacks::Node& node = stacks.node(static_cast<StackId>(id));
      const auto [entry, is_new] = steps.try_emplace(node.frame);
      if (is_new) entry->second = steps_of(node.frame, stacks, other.stacks);
      numbers[id] = numbers[static_cast<std::size_t>(node.caller)];
      for (const Number step : entry->second) numbers[id] = extend(numbers[id], step);
    }
    return numbers;
  }

  Number number_of(std::string step) { return steps_.try_emplace(std::move(step), steps_.size()).first->second; }

  Number extend(Number stack, Number step) { return stacks_.number_of({stack, step}); }

 private:
  // A build id names a file wherever it is.
  static std::string identity_of(const symbols::Binary& binary) {
    if (!binary.build_id.empty()) return binary.build_id;
    return fmt::format("{} {} {}", binary.path, binary.file_bytes, binary.file_mtime);
  }

  // Outermost first. What is inlined differs between builds, so each inlined function is a step.
  std::vector<Number> steps_of(record::Frame frame, const Stacks& stacks, const Stacks& other) {
    const Module* module = stacks.module_of(frame);
    const std::uint64_t value = record::value_of(frame);
    if (module != nullptr) {
      if (value == 0) return {number_of(std::string{process::base_name(module->binary.path)})};
      const std::string identity = identity_of(module->binary);
      const auto is_same = [&](const Module& candidate) {
        return candidate.binary.build_id == module->binary.build_id && identity_of(candidate.binary) == identity;
      };
      if (std::ranges::any_of(other.modules(), is_same)) return {number_of(fmt::format("{}+{}", identity, value))};
    }
    // Generated code is at another address in each run.
    if (record::module_of(frame) == record::ModuleId::none) return {number_of("")};
    std::vector<Number> steps;
    for (const Frame& named : stacks.resolve(frame)) {
      steps.insert(steps.begin(), number_of(fmt::format("{}:{}", named.name(), module != nullptr ? 0 : named.line)));
    }
    return steps;
  }

  std::unordered_map<std::string, Number> steps_;
  PairNumbers<> stacks_;
};

std::vector<SiteChange> site_changes(const Profile& before, const Profile& after) {
  StackMatcher matcher;
  std::vector<SiteChange> changes;
  PairNumbers<> positions;
  positions.reserve(after.sites.size());
  const auto add_all = [&](const Profile& profile, const Profile& other, std::int64_t sign) {
    const std::vector<StackMatcher::Number> numbers = matcher.number_stacks(profile, other);
    std::vector<StackMatcher::Number> categories(profile.categories.size());
    std::ranges::transform(profile.categories, categories.begin(),
                           [&](const Category& category) { return matcher.number_of("category " + category.name); });
    for (const Site& site : profile.sites) {
      const std::size_t position =
          positions.number_of({numbers[static_cast<std::size_t>(site.stack)], categories[index_of(site.category)]}) - 1;
      if (position == changes.size()) changes.push_back({&profile, &site});
      SiteChange& change = changes[position];
      change.bytes += sign * site.bytes;
      change.count += sign * site.count;
      change.allocations += sign * static_cast<std::int64_t>(site.allocations);
    }
  };
  add_all(after, before, 1);
  add_all(before, after, -1);
  std::erase_if(changes, [](const SiteChange& change) { return change.bytes == 0 && change.count == 0; });
  std::ranges::stable_sort(changes, std::greater{}, &SiteChange::bytes);
  return changes;
}

}  // namespace

Diff diff_of(const Profile& before, const Profile& after) {
  Diff diff{.total = {"total", before.total, after.total}, .sites = site_changes(before, after)};
  for (const Category& category : after.categories) diff.categories.push_back({category.name, {}, category.usage});
  for (const Category& category : before.categories) {
    auto change = std::ranges::find(diff.categories, category.name, &CategoryChange::name);
    if (change == diff.categories.end()) change = diff.categories.insert(change, {category.name});
    change->before = category.usage;
  }
  return diff;
}

}  // namespace nmt::analysis
