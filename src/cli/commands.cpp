#include "cli/commands.h"

namespace nmt::cli {

Command root_command() {
  return {
      .name = "nmt",
      .summary = "native memory tracking for any Linux process",
      .description =
          "Tells where a process's native memory went, what leaks, and why the process died.\n"
          "Exit status: 0 nothing wrong, 1 a finding (leak, damage, growth), 2 could not tell or bad usage.",
      .examples = {{"nmt run -- python3 app.py", "track a program, and get a report when it ends"},
                   {"nmt why 4242", "ask what is growing in a tracked process"}},
      .subcommands =
          {
              // Tracking and reading
              run_command(),
              ls_command(),
              report_command(),
              sites_command(),
              snapshot_command(),
              diff_command(),
              limit_command(),

              // Explaining
              why_command(),
              top_command(),
              export_command(),
              serve_command(),

              // Scanning
              leaks_command(),
              verify_command(),

              // Simulating
              heap_command(),
          },
  };
}

}  // namespace nmt::cli
