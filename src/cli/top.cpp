#include <unistd.h>

#include <algorithm>
#include <span>

#include "analysis/target.h"
#include "cli/commands.h"
#include "render/text.h"
#include "render/top/processes_screen.h"
#include "render/top/sites_screen.h"

namespace nmt::cli {
namespace {

void print_once(const render::top::Screen& screen) {
  constexpr std::size_t kRowsPrinted = 30;
  const render::Terminal terminal{stdout};
  const render::top::Page page = screen.page(terminal.width());
  for (const auto lines :
       {std::span{page.heading}, std::span{page.rows}.first(std::min(page.rows.size(), kRowsPrinted))}) {
    for (const render::top::Line& line : lines) {
      terminal.line("{}", terminal.paint(line.style, render::shorten(line.text, terminal.width())));
    }
  }
}

template <class Screen>
void show_screen(std::unique_ptr<Screen> screen, const Arguments& arguments) {
  const double interval = arguments.seconds("--interval").value_or(1);
  if (arguments.json()) {
    screen->print_as_json();
  } else if (arguments.has("--once") || isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0) {
    print_once(*screen);
  } else {
    render::top::run_interactively(std::move(screen), interval);
  }
}

int run_top(const Arguments& arguments) {
  analysis::Watch watch;
  if (const std::optional<std::string> target = arguments.find("TARGET")) {
    show_screen(std::make_unique<render::top::SitesScreen>(watch, analysis::find_target(*target)), arguments);
  } else {
    show_screen(std::make_unique<render::top::ProcessesScreen>(watch), arguments);
  }
  return kOk;
}

}  // namespace

Command top_command() {
  Parameter target = target_parameter();
  target.required = false;
  return {
      .name = "top",
      .summary = "watch tracked processes live, down to their stacks",
      .description =
          "Lists the tracked processes, or one process's sites with the growing ones first.\n"
          "Keys: arrows move, Enter opens, Esc goes back, s changes the order, c picks a category, p pauses, q quits.\n"
          "With --json, or without a terminal, it answers once.",
      .parameters = {target,
                     {.name = "--interval", .value = "SECONDS", .help = "the time between updates (default 1)"},
                     {.name = "--once", .help = "print one screen and end"}},
      .examples = {{"nmt top", "watch every tracked process"}},
      .run = run_top,
  };
}

}  // namespace nmt::cli
