#include "cli/commands.h"
#include "render/process_list.h"

namespace nmt::cli {
namespace {

int list(const Arguments& arguments) {
  const analysis::Listing listing = analysis::list_processes();
  if (arguments.json()) {
    render::print_process_list_json(listing);
  } else {
    render::print_process_list(render::Terminal{stdout}, listing);
  }
  return kOk;
}

}  // namespace

Command ls_command() {
  return {.name = "ls",
          .summary = "which processes are tracked, or left a record",
          .description = "Records are private, so only root sees those of other users.",
          .examples = {{"nmt ls", "find the pid to ask about"}},
          .run = list};
}

}  // namespace nmt::cli
