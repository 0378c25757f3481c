#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/heap_output/run.h"
#include "heap/examples.h"
#include "heap/flags/flag_words.h"
#include "heap/simulate.h"
#include "render/table.h"

namespace nmt::cli {
namespace {

int list_examples(bool as_json) {
  render::Json entries = render::Json::array();
  render::Table table{{{"", render::Table::Align::left}, {"", render::Table::Align::left}}};
  for (const heap::Example& example : heap::examples()) {
    entries.push_back({{"name", example.name}, {"summary", example.summary}});
    table.add({fmt::format("nmt heap example {}", example.name), std::string{example.summary}});
  }
  if (as_json) {
    render::print_json({{"examples", entries}});
  } else {
    table.print(render::Terminal{stdout});
  }
  return kOk;
}

// As a command that can be pasted and changed.
void print_example_command(const render::Terminal& terminal, const heap::ExampleRun& run) {
  terminal.line("{}", terminal.paint(render::Style::bold, fmt::format("# {}", run.title)));
  terminal.line("nmt heap run -{} -- {} <<EOF\n{}EOF\n", run.perm_gen ? " --permgen" : "", run.flags, run.script);
}

int show_example(const Arguments& arguments) {
  if (!arguments.has("NAME")) return list_examples(arguments.json());
  const heap::Example& example = *std::ranges::find(heap::examples(), arguments.text("NAME"), &heap::Example::name);
  const heap::Tracking tracking;
  const render::Terminal terminal{stdout};
  render::Json runs = render::Json::array();
  for (const heap::ExampleRun& run : example.runs) {
    const heap::JvmFlags flags = heap::parse_jvm_flags(heap::split_jvm_flags(std::array{std::string{run.flags}}));
    const heap::RunResult result = heap::simulate(run.script, flags, {.perm_gen = run.perm_gen});
    if (arguments.json()) {
      runs.emplace_back(run_json(result, flags))
          .update({{"title", run.title}, {"flags", run.flags}, {"script", run.script}});
      continue;
    }
    print_example_command(terminal, run);
    print_reasons(terminal, result);
    print_outcome(terminal, result, flags);
    terminal.blank_line();
  }
  if (arguments.json()) {
    render::print_json({{"name", example.name}, {"lesson", example.lesson}, {"runs", runs}});
  } else {
    terminal.paragraph(example.lesson);
  }
  return kOk;
}

}  // namespace

Command heap_example_command() {
  Parameter name{.name = "NAME", .help = "which one; without it, they are listed"};
  for (const heap::Example& example : heap::examples()) name.choices.push_back(example.name);
  return {.name = "example",
          .summary = "watch a classic JVM memory failure happen",
          .description = "Runs a built-in script, and prints it as a command that you can paste and change.",
          .parameters = {name},
          .examples = {{"nmt heap example intern", "see why intern() fills PermGen, and not metaspace"}},
          .run = show_example};
}

}  // namespace nmt::cli
