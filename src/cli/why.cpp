#include <unistd.h>

#include <cstdio>

#include "analysis/growth/diagnosis.h"
#include "analysis/target.h"
#include "cli/commands.h"
#include "render/progress.h"
#include "render/why_view.h"

namespace nmt::cli {
namespace {

int run_why(const Arguments& arguments) {
  const render::WhyLayout layout{.most_suspects = arguments.number("--top").value_or(5),
                                 .whole_stacks = arguments.has("--stacks")};
  render::Progress progress{"reading the record"};
  const analysis::Profile profile = analysis::open_profile(arguments.text("TARGET"));
  progress.step("looking for growth");
  const analysis::Diagnosis diagnosis = analysis::diagnose(profile);
  progress.finish();
  if (arguments.json()) {
    render::print_why_json(profile, diagnosis);
  } else {
    render::print_why(render::Terminal{stdout}, profile, diagnosis, layout);
  }
  if (diagnosis.has_finding()) return kFinding;
  if (diagnosis.growth.cannot_tell.empty()) return kOk;
  // A person at a terminal has just read the reason.
  if (!arguments.json() && isatty(STDOUT_FILENO) != 0) return kCouldNotTell;
  std::fflush(stdout);
  std::fprintf(stderr, "nmt: %s\n", diagnosis.growth.cannot_tell.c_str());
  return kCouldNotTell;
}

}  // namespace

Command why_command() {
  return {
      .name = "why",
      .summary = "tell what is growing, and for a dead process what killed it",
      .description =
          "Ranks the code whose memory keeps growing, with its rate and the time left until a ceiling or the cgroup's "
          "limit. It needs no baseline: every record holds its own history. A warm-up, a full cache and a sawtooth "
          "are not suspects.\n"
          "Exit status: 0 steady, 1 growth or an OOM kill, 2 too little history.",
      .parameters = {target_parameter(),
                     {.name = "--top", .value = "N", .help = "show N suspects (default 5); JSON lists all"},
                     {.name = "--stacks", .help = "show each suspect's whole stack"}},
      .examples = {{"nmt why 4242", "ask what is growing in a process, or what killed it"}},
      .run = run_why,
  };
}

}  // namespace nmt::cli
