#include "cli/site_arguments.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/suggest.h"
#include "options/options.h"
#include "process/error.h"

namespace nmt::cli {

Parameter top_parameter() {
  return {.name = "--top", .value = "N", .help = "show N sites, or all for 0 (default: 10 in text, all in JSON)"};
}

Parameter frames_parameter() {
  return {.name = "--frames", .value = "N", .help = "in text, show N frames of each stack, or all for 0 (default: 24)"};
}

render::Extent extent_from(const Arguments& arguments) {
  const auto count = [&](std::string_view name, std::size_t in_text) {
    const std::size_t given = arguments.number(name).value_or(arguments.json() ? 0 : in_text);
    return given == 0 ? render::kAll : given;
  };
  return {.sites = count("--top", 10), .frames = count("--frames", 24)};
}

record::Category category_named(const analysis::Profile& profile, std::string_view name) {
  if (const std::optional<record::Category> category = profile.find_category(name)) return *category;
  std::vector<std::string_view> names(profile.categories.size());
  std::ranges::transform(profile.categories, names.begin(), &analysis::Category::name);
  names.push_back(options::kTotal);
  fail("process {} has no category {}{}; it has {}", profile.process.pid, name, did_you_mean(name, names),
       fmt::join(names, ", "));
}

}  // namespace nmt::cli
