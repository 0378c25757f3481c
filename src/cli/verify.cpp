#include "analysis/scan/verify.h"

#include "analysis/target.h"
#include "cli/commands.h"
#include "cli/site_arguments.h"
#include "process/error.h"
#include "render/progress.h"
#include "render/scan_view.h"

namespace nmt::cli {
namespace {

analysis::Verification verify_with_progress(const analysis::Profile& running) {
  const render::Progress progress{"pausing the process"};
  return analysis::verify_blocks(running, std::bind_front(&render::Progress::step, &progress));
}

int verify(const Arguments& arguments) {
  const render::Extent extent = extent_from(arguments);
  const analysis::Profile profile = analysis::open_profile(arguments.text("PID"));
  if (!profile.live_pid) {
    fail("{} is not a running process, and a record holds no blocks; `nmt report` lists the damage that was found",
         arguments.text("PID"));
  }
  const analysis::Verification verification = verify_with_progress(profile);
  if (arguments.json()) {
    render::print_verification_json(verification, extent);
  } else {
    render::print_verification(render::Terminal{stdout}, verification, extent);
  }
  return verification.damaged_count != 0 ? kFinding : kOk;
}

}  // namespace

Command verify_command() {
  return {.name = "verify",
          .summary = "which live blocks are damaged",
          .description =
              "Checks the guards at both ends of every live block. The process is paused meanwhile, with ptrace.\n"
              "Exit status: 0 no damage, 1 damage, 2 could not tell.",
          .parameters = {{.name = "PID",
                          .help = "a tracked process that is running",
                          .required = true,
                          .completion = Completion::pid},
                         top_parameter(),
                         frames_parameter()},
          .examples = {{"nmt verify 4242", "find overflows of blocks that have not been freed"}},
          .run = verify};
}

}  // namespace nmt::cli
