#include "analysis/scan/leak_scan.h"
#include "analysis/target.h"
#include "cli/commands.h"
#include "cli/site_arguments.h"
#include "process/error.h"
#include "record/leak_facts.h"
#include "render/progress.h"
#include "render/scan_view.h"

namespace nmt::cli {
namespace {

using analysis::Profile;

analysis::LeakGroups kept_scan(const Profile& profile) {
  if (std::optional<analysis::LeakGroups> groups = analysis::leaks_at_exit(profile)) return std::move(*groups);
  const pid_t pid = profile.process.pid;
  if (const auto cause = profile.fact(record::kNoLeakScanFact))
    fail("process {} was not scanned at exit: {}", pid, *cause);
  if (profile.process.state == analysis::State::running) {
    fail("a record holds no pointers to follow; give the pid of the running process, as this machine numbers it");
  }
  if (profile.process.state == analysis::State::killed) {
    fail("process {} was killed, so its memory is gone unscanned; `nmt why` tells what was growing", pid);
  }
  fail("process {} has exited with no leak scan; run it with --leaks", pid);
}

analysis::LeakScan scan_with_progress(const Profile& running, const analysis::Suppressions& suppressions) {
  const render::Progress progress{"pausing the process"};
  return analysis::scan_for_leaks(running, suppressions, std::bind_front(&render::Progress::step, &progress));
}

int answer(const Arguments& arguments, render::Extent extent, const Profile& profile,
           const analysis::LeakReport& report, render::Paused paused) {
  if (arguments.json()) {
    render::print_leaks_json(profile, report, paused, extent);
  } else {
    render::print_leaks(render::Terminal{stdout}, profile, report, paused, extent);
  }
  if (report.unproven.count == 0) return report.lost.count != 0 ? kFinding : kOk;
  std::fflush(stdout);
  std::fprintf(stderr, "nmt: %s\n", render::unproven_text(report.unproven).c_str());
  return kCouldNotTell;
}

int leaks(const Arguments& arguments) {
  const render::Extent extent = extent_from(arguments);
  const auto suppressions = analysis::Suppressions::read(arguments.find("--suppressions").value_or(""));
  const Profile profile = analysis::open_profile(arguments.text("TARGET"));
  if (!profile.live_pid) {
    return answer(arguments, extent, profile, leak_report(profile, kept_scan(profile), suppressions), {});
  }
  const analysis::LeakScan scan = scan_with_progress(profile, suppressions);
  return answer(arguments, extent, scan.profile, leak_report(scan.profile, scan.groups), scan.paused);
}

}  // namespace

Command leaks_command() {
  return {.name = "leaks",
          .summary = "which blocks nothing points to any more",
          .description =
              "Pauses a running process with ptrace while its pointers are copied, and follows them from globals, "
              "stacks, registers, TLS and mappings. For a process that has exited, gives what --leaks found.\n"
              "Exit status: 0 nothing lost, 1 a leak, 2 could not tell.",
          .parameters = {target_parameter(),
                         {.name = "--suppressions",
                          .value = "FILE",
                          .help = "leaks to leave out, as LeakSanitizer's leak:PATTERN lines",
                          .completion = Completion::file},
                         top_parameter(),
                         frames_parameter()},
          .examples = {{"nmt leaks 4242", "scan a running process"},
                       {"nmt leaks app.nmt --suppressions known.supp", "what `nmt run --leaks -o app.nmt` found"}},
          .run = leaks};
}

}  // namespace nmt::cli
