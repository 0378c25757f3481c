#include "render/report.h"

#include <nlohmann/json.hpp>

#include "analysis/target.h"
#include "cli/commands.h"
#include "render/death_text.h"
#include "render/jvm_report.h"
#include "render/process_text.h"
#include "render/rss_view.h"

namespace nmt::cli {
namespace {

void print_report(const analysis::Profile& profile) {
  const render::Terminal terminal{stdout};
  render::print_process_line(terminal, profile);
  terminal.blank_line();
  render::print_categories(terminal, profile);
  terminal.blank_line();
  if (const auto budget = analysis::jvm_budget(profile)) render::print_jvm_budget(terminal, *budget);
  render::print_rss(terminal, analysis::account_for_rss(profile));
  terminal.blank_line();
  render::print_death(terminal, profile);
  render::print_faults(terminal, profile);
  render::print_blind_spots(terminal, render::all_blind_spots(profile));
  render::print_next_step(terminal, profile);
}

int report(const Arguments& arguments) {
  const analysis::Profile profile = analysis::open_profile(arguments.text("TARGET"));
  if (arguments.json()) {
    render::print_json(render::report_json(profile));
  } else {
    print_report(profile);
  }
  return kOk;
}

}  // namespace

Command report_command() {
  return {.name = "report",
          .summary = "how much each category holds, and how that adds up to RSS",
          .description =
              "Sizes are bytes as the program asked for them. `app` is split by the library that asked. "
              "`tracker` is nmt's own memory, and is not part of the total.",
          .parameters = {target_parameter()},
          .examples = {{"nmt report 4242", "a running or killed process"},
                       {"nmt report app.nmt --json", "a kept record, for a script"}},
          .run = report};
}

}  // namespace nmt::cli
