#include <algorithm>

#include "analysis/death.h"
#include "analysis/family.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/run_request.h"
#include "options/options.h"
#include "process/child.h"
#include "process/program.h"
#include "render/progress.h"
#include "render/run_report.h"
#include "render/text.h"

namespace nmt::cli {
namespace {

using namespace std::chrono_literals;

// A build starts hundreds of children a second, and each leaves a record in memory until we take it.
int wait_and_collect(process::Child& child, analysis::Family& family) {
  for (std::chrono::milliseconds pause = 50ms;;) {
    if (const std::optional<int> status = child.wait_for(pause)) return *status;
    pause = family.collect_children(child.pid()) ? std::max(pause / 4, 50ms) : std::min(pause * 2, 500ms);
  }
}

std::string why_untracked(const RunRequest& request) {
  const std::string& program = request.command().front();
  if (const std::optional<std::string> obstacle = process::obstacle_to_preloading(program)) {
    return fmt::format("{}. It ran untracked: none of its memory was seen, limited or checked", *obstacle);
  }
  return fmt::format(
      "{} left no record, so there is nothing to report. Either it ended before the library had "
      "started, or there is no room for a record in {}",
      program, request.settings().output.empty() ? "/dev/shm; try -o FILE" : request.settings().output);
}

// One run, from the start of the command to its report.
class Supervision {
 public:
  explicit Supervision(const RunRequest& request)
      : request_(request),
        settings_(request.settings()),
        unused_categories_(request.undeclared_categories()),
        family_({.output = std::string{settings_.output},
                 .profiles = !settings_.quiet || promises_more_than_a_report(),
                 .inspect = [this](analysis::Profile& profile) { inspect(profile); }}) {}

  int run() {
    process::Child child{request_.command(), request_.environment()};
    const int wait_status = wait_and_collect(child, family_);
    render::Progress progress{"reading the record"};
    if (settings_.quiet) progress.finish();
    const analysis::RunOutcome outcome = family_.finish(child.pid(), wait_status);
    progress.finish();
    report(outcome);
    const int status = process::exit_status_of(wait_status);
    if (!settings_.error_exitcode) return status;
    if (outcome.damaged_blocks != 0 || leaks_.lost.count != 0) return *settings_.error_exitcode;
    // A gate that could not look must not pass.
    return status == kOk && why_unscanned(outcome) ? kCouldNotTell : status;
  }

 private:
  // If such a promise was not kept, even --quiet says so.
  bool promises_more_than_a_report() const {
    return !settings_.output.empty() || !settings_.limits.empty() || settings_.leaks;
  }

  std::optional<std::string> why_unscanned(const analysis::RunOutcome& outcome) const {
    if (!settings_.leaks || leaks_.failure || leaks_.scanned_processes != 0) return leaks_.failure;
    const bool was_killed = outcome.command && outcome.command->process.signal;
    return fmt::format("there was no leak scan, as the command {}", was_killed ? "was killed" : "did not exit tracked");
  }

  void inspect(analysis::Profile& profile) {
    analysis::keep_death(profile);
    leaks_.add(profile);
    std::erase_if(unused_categories_, [&](std::string_view name) {
      const std::optional<record::Category> id = profile.find_category(name);
      return id && (profile.category(*id).usage.allocations != 0 || profile.category(*id).usage.refusals != 0);
    });
  }

  void report(const analysis::RunOutcome& outcome) const {
    if (settings_.quiet && !promises_more_than_a_report()) return;
    render::RunReport report{outcome, request_.command(), outcome.problems, !settings_.output.empty()};
    if (!outcome.command && outcome.problems.empty()) report.warnings.push_back(why_untracked(request_));
    for (const std::string_view name : unused_categories_) {
      report.warnings.push_back(fmt::format("nothing counted as category {}, so its ceiling did nothing", name));
    }
    if (const std::optional<std::string> cause = why_unscanned(outcome)) report.warnings.push_back(*cause);
    if (settings_.leaks) report.leaks = &leaks_;
    if (settings_.quiet && settings_.error_exitcode && leaks_.lost.count != 0) {
      report.warnings.push_back(fmt::format("{} leaked; without --quiet, the report has the stacks",
                                            render::counted(leaks_.lost.count, "block")));
    }
    const render::Terminal terminal{stderr};
    if (settings_.quiet) return render::print_run_warnings(terminal, report);
    (request_.json() ? render::print_run_report_json : render::print_run_report)(terminal, report);
  }

  const RunRequest& request_;
  const options::Settings& settings_;
  std::vector<std::string_view> unused_categories_;
  analysis::RunLeaks leaks_;
  analysis::Family family_;
};

int run(const Arguments& arguments) {
  const RunRequest request{arguments.rest};
  if (request.wants_help()) {
    print_help(stdout, run_command(), "nmt run");
    return kOk;
  }
  // The report then leaves in one piece, whoever else writes there.
  std::setvbuf(stderr, nullptr, _IOFBF, BUFSIZ);
  try {
    return Supervision{request}.run();
  } catch (const process::StartError& error) {
    std::fprintf(stderr, "nmt: %s\n", render::printable(error.what()).c_str());
    return error.exit_status();
  }
}

}  // namespace

Command run_command() {
  std::vector<Parameter> parameters;
  for (const options::Option& option : options::all()) {
    parameters.push_back({.name = option.name,
                          .value = option.value,
                          .help = option.help,
                          .completion = option.value == "FILE" ? Completion::file : Completion::nothing});
    if (!option.choices.front().empty()) parameters.back().choices = {option.choices.begin(), option.choices.end()};
  }
  return {.name = "run",
          .summary = "track a command, and report when it ends",
          .description =
              "Streams and signals pass through, and children are followed. The report goes to standard "
              "error. The exit status is the command's, or 128 + N after signal N.\n"
              "SIZE is bytes, or has k, m, g or t. The same options work in NMT_OPTIONS with "
              "LD_PRELOAD=libnmt.so.",
          .parameters = std::move(parameters),
          .rest = "COMMAND...",
          .examples = {{"nmt run -- python3 app.py", "see where its memory goes"},
                       {"nmt run -o app.nmt -- ./server", "keep the record, for `nmt sites app.nmt` and the others"},
                       {"nmt run --max-direct-memory 1g -- java -jar app.jar", "cap all direct memory, also Netty's"},
                       {"nmt run --category zip='library:libz*' --limit zip=64m -- ./server",
                        "name a category, and cap it"},
                       {"nmt run --error-exitcode 1 -- ./tests", "fail a CI job on a leak or on heap damage"}},
          .run = run,
          .parses_itself = true};
}

}  // namespace nmt::cli
