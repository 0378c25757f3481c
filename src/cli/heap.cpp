#include "cli/commands.h"

namespace nmt::cli {

Command heap_command() {
  return {.name = "heap",
          .summary = "simulate a JVM's heap, and explain its collections",
          .description =
              "A real generational collector, held to HotSpot 8. It predicts collections and failures, but "
              "not pause times, and does not simulate G1.",
          .examples = {{"nmt heap run app.heap -- -XX:+UseSerialGC -Xmx64m", "try flags on a workload"},
                       {"nmt heap example promotion-failure", "watch one failure happen"}},
          .subcommands = {heap_run_command(), heap_example_command(), heap_explain_command(), heap_fit_command()}};
}

}  // namespace nmt::cli
