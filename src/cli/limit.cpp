#include <nlohmann/json.hpp>

#include "analysis/record_io/save.h"
#include "analysis/target.h"
#include "cli/commands.h"
#include "cli/site_arguments.h"
#include "options/options.h"
#include "process/error.h"
#include "render/json.h"
#include "render/process_text.h"
#include "render/text.h"

namespace nmt::cli {
namespace {

constexpr std::string_view kCeilingParameter = "CATEGORY=SIZE[:ACTION]";

const analysis::Usage& usage_named(const analysis::Profile& profile, std::string_view name) {
  return name == options::kTotal ? profile.total : profile.category(category_named(profile, name)).usage;
}

void print_change(const options::Limit& limit, const analysis::Usage& before) {
  const auto words = [](record::Ceiling ceiling) { return ceiling.is_set() ? render::ceiling_text(ceiling) : "none"; };
  const bool is_over = limit.ceiling.is_set() && before.bytes() > static_cast<std::int64_t>(limit.ceiling.bytes);
  render::Terminal{stdout}.paragraph(
      fmt::format("{}: ceiling {} (was {}); it holds {}{}", limit.category, words(limit.ceiling), words(before.ceiling),
                  render::bytes_text(before.bytes()), is_over ? ", so its next allocation meets the ceiling" : ""));
}

int change_limits(const Arguments& arguments) {
  std::vector<options::Limit> limits;
  for (const std::string& text : arguments.given.at(kCeilingParameter)) {
    const options::Complaint complaint = options::parse_limit(text, limits.emplace_back());
    if (!complaint.empty()) fail("{}: {}", text, complaint);
  }
  const analysis::Profile profile = analysis::open_profile(arguments.text("PID"));
  if (profile.process.state != analysis::State::running || profile.is_snapshot || profile.process.replaced) {
    fail("{} is not a running, tracked process, so it has no ceilings to change", arguments.text("PID"));
  }
  // A bad name must change nothing.
  for (const options::Limit& limit : limits) usage_named(profile, limit.category);

  render::Json changed = render::Json::object();
  for (const options::Limit& limit : limits) {
    analysis::set_ceiling(profile, limit.category, limit.ceiling);
    analysis::Usage usage = usage_named(profile, limit.category);
    if (!arguments.json()) print_change(limit, usage);
    usage.ceiling = limit.ceiling;
    changed[std::string{limit.category}] = render::usage_json(usage);
  }
  if (arguments.json()) render::print_json({{"categories", std::move(changed)}});
  return kOk;
}

}  // namespace

Command limit_command() {
  return {.name = "limit",
          .summary = "change a ceiling in a running process",
          .description =
              "It counts from the process's next allocation. A ceiling may be below what is held; nothing "
              "is taken away.",
          .parameters = {{.name = "PID", .help = "a tracked process", .required = true, .completion = Completion::pid},
                         {.name = kCeilingParameter,
                          .help = "a category or `total`; ACTION is fail (default), warn or abort; CATEGORY=none "
                                  "lifts the ceiling",
                          .required = true,
                          .repeatable = true,
                          .completion = Completion::category}},
          .examples = {{"nmt limit 4242 direct=2g", "give a JVM more direct memory without a restart"},
                       {"nmt limit 4242 total=8g:warn", "have it print who passes 8 GiB"},
                       {"nmt limit 4242 app=none", "lift a ceiling"}},
          .run = change_limits};
}

}  // namespace nmt::cli
