#include "analysis/target.h"
#include "cli/commands.h"
#include "cli/site_arguments.h"
#include "render/progress.h"

namespace nmt::cli {
namespace {

int compare(const Arguments& arguments) {
  const render::Extent extent = extent_from(arguments);
  const std::optional<std::uint64_t> allowed = arguments.size("--max-growth");
  render::Progress progress{"reading the records"};
  const analysis::Profile before = analysis::open_profile(arguments.text("OLD"));
  const analysis::Profile after = analysis::open_profile(arguments.text("NEW"));
  progress.step("matching stacks");
  analysis::Diff diff = analysis::diff_of(before, after);
  progress.start_output();
  if (arguments.json()) {
    diff.sites.resize(std::min(extent.sites, diff.sites.size()));
    render::print_diff_json(before, after, diff);
  } else {
    render::print_diff(render::Terminal{stdout}, before, after, diff, extent);
  }
  return allowed && diff.total.bytes() > static_cast<std::int64_t>(*allowed) ? kFinding : kOk;
}

}  // namespace

Command diff_command() {
  return {
      .name = "diff",
      .summary = "what changed between two moments, or between two runs",
      .description =
          "Sites are matched by category and stack. Between two builds of a binary, frames are matched "
          "by function.",
      .parameters =
          {{.name = "OLD", .help = "a snapshot, a record or a pid", .required = true, .completion = Completion::target},
           {.name = "NEW", .help = "the same, from later", .required = true, .completion = Completion::target},
           {.name = "--max-growth", .value = "SIZE", .help = "exit 1 if the total grew by more than this"},
           top_parameter(),
           frames_parameter()},
      .examples = {{"nmt diff before.nmt 4242", "what a process has gained since a snapshot"},
                   {"nmt diff main.nmt branch.nmt --max-growth 1m", "fail a CI job that holds over 1 MiB more"}},
      .run = compare};
}

}  // namespace nmt::cli
