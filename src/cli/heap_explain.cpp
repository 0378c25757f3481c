#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/heap_output/explain.h"
#include "heap/simulate.h"
#include "process/error.h"
#include "process/files.h"
#include "render/text.h"

namespace nmt::cli {
namespace {

constexpr std::size_t kListedFullCollections = 20;

void refuse_to_replace_log(const std::string& script, const std::vector<std::string>& logs) {
  if (script == "-") fail("--workload -: standard output carries the explanation; name a file");
  const auto target = process::real_path(script);
  for (const std::string& log : logs) {
    if (target && target == process::real_path(log)) fail("--workload {}: that is the log itself", script);
  }
}

SavedWorkload save_workload(const ExplainedLog& explained, const std::string& path) {
  const heap::Tracking tracking;
  SavedWorkload saved{path, heap::log::fit_workload(explained.log, explained.explanation.summary)};
  const heap::log::Workload& workload = saved.workload;
  saved.command = fmt::format("nmt heap run {} --resident {} --resident-metaspace {} -- {}",
                              render::printable(render::shell_word(path)), workload.resident,
                              workload.resident_metaspace, render::shell_line(workload.flags));
  process::write_file(
      path,
      fmt::format(
          "# Fitted to a GC log with {} young and {} full collections. To run it under the logged flags:\n# {}\n{}",
          workload.logged.young, workload.logged.full(), saved.command, workload.script));
  return saved;
}

int run_heap_explain(const Arguments& arguments) {
  const std::vector<std::string> paths = arguments.all("GC_LOG");
  const std::size_t top = arguments.number("--top").value_or(kListedFullCollections);
  const auto script = arguments.find("--workload");
  if (script) refuse_to_replace_log(*script, paths);

  const heap::log::GcLog log = heap::log::read_gc_log(paths);
  ExplainedLog explained{log, heap::log::explain(log)};
  if (script) explained.saved = save_workload(explained, *script);
  arguments.json() ? print_explained_json(explained) : print_explained_text(explained, top);
  return kOk;
}

}  // namespace

Command heap_explain_command() {
  return {
      .name = "explain",
      .summary = "say why each full collection in a GC log happened",
      .description =
          "Reads a HotSpot log of the Serial, Parallel or CMS collector, in JDK 8's format or from -Xlog. It gives "
          "the cause of each full collection and the flags that address it.\n"
          "Exit status: 0 the log was read, 2 it was not.",
      .parameters = {{.name = "GC_LOG",
                      .help = "the log, or its rotated parts from the oldest; may be gzipped; - is standard input",
                      .required = true,
                      .repeatable = true,
                      .completion = Completion::file},
                     {.name = "--top", .value = "N", .help = "list only the N longest full collections (default 20)"},
                     {.name = "--workload",
                      .value = "FILE",
                      .help = "fit a script to the log, to try other flags on, and say how well it fits",
                      .completion = Completion::file}},
      .examples = {{"nmt heap explain gc.log", "find out why the full collections happened"},
                   {"nmt heap explain gc.log --workload app.heap", "also fit a script for `nmt heap run`"}},
      .run = run_heap_explain,
  };
}

}  // namespace nmt::cli
