#include "analysis/scan/leak_groups.h"

#include <utility>

#include "base/kernel_text.h"
#include "process/error.h"
#include "record/leak_facts.h"

namespace nmt::analysis {

std::string leak_fact_of(const LeakGroups& groups) {
  std::string text;
  for (const LeakGroup& group : groups) {
    text += fmt::format("{} {} {} {} {}\n", std::to_underlying(group.standing), std::to_underlying(group.site),
                        std::to_underlying(group.holder), group.amount.count, group.amount.bytes);
  }
  return text;
}

std::optional<LeakGroups> leaks_at_exit(const Profile& profile) {
  std::string_view text = profile.fact(record::kLeaksFact).value_or("");
  if (text.empty()) return std::nullopt;
  LeakGroups groups;
  Amount room{std::int64_t{1} << 56, std::int64_t{1} << 56};
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');
    const auto number_up_to = [&](std::int64_t most) {
      const std::optional<std::uint64_t> number = leading_number(take_until(line, ' '));
      if (!number || *number > static_cast<std::uint64_t>(most)) {
        fail("{} is damaged: its leak scan makes no sense", profile.target.path);
      }
      return static_cast<std::int64_t>(*number);
    };
    LeakGroup& group = groups.emplace_back();
    group.standing = static_cast<LeakGroup::Standing>(number_up_to(std::to_underlying(LeakGroup::Standing::unproven)));
    group.site = static_cast<record::SiteId>(number_up_to(UINT32_MAX));
    group.holder = static_cast<record::SiteId>(number_up_to(UINT32_MAX));
    room.count -= group.amount.count = number_up_to(room.count);
    room.bytes -= group.amount.bytes = number_up_to(room.bytes);
  }
  return groups;
}

}  // namespace nmt::analysis
