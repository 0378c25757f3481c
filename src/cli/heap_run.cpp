#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/heap_output/run.h"
#include "cli/jvm_arguments.h"
#include "heap/simulate.h"
#include "options/options.h"
#include "process/error.h"
#include "process/files.h"
#include "render/text.h"

namespace nmt::cli {
namespace {

constexpr std::size_t kLargestScript = 16 * heap::kMiB;

std::string tracker_options(const Arguments& arguments) {
  std::string text;
  for (const std::string& limit : arguments.all("--limit")) {
    options::Limit parsed;
    options::Complaint complaint = options::parse_limit(limit, parsed);
    if (complaint.empty() && parsed.category != options::kTotal &&
        !std::ranges::contains(record::kBuiltInCategories, parsed.category)) {
      complaint = "a simulation has the categories heap, metaspace, direct, thread and gc, and their total";
    }
    if (!complaint.empty()) fail("--limit {}: {}", limit, complaint);
    text += fmt::format(" --limit {}", render::shell_word(limit));
  }
  if (const auto path = arguments.find("-o")) text += fmt::format(" -o {}", render::shell_word(*path));
  return text;
}

using LogFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// Checked before the run, which may be long.
void refuse_to_replace_script(const Arguments& arguments) {
  const auto script = process::real_path(arguments.text("SCRIPT"));
  for (const std::string_view name : {"--log", "--html"}) {
    const auto path = arguments.find(name);
    if (path && script && process::real_path(*path) == script) fail("{} {}: that is the script", name, *path);
  }
}

LogFile open_log(const Arguments& arguments) {
  const auto path = arguments.find("--log");
  if (!path) return {arguments.json() || arguments.has("--quiet") ? nullptr : stdout, std::fflush};
  LogFile file{std::fopen(path->c_str(), "we"), std::fclose};
  if (!file) fail_with_errno("cannot write {}", *path);
  return file;
}

int run_simulation(const Arguments& arguments) {
  const std::string& path = arguments.text("SCRIPT");
  const heap::JvmFlags flags = heap::parse_jvm_flags(given_jvm_flags(arguments));
  const std::string script = process::read_file(path == "-" ? "/dev/stdin" : path, kLargestScript);
  refuse_to_replace_script(arguments);
  const heap::Tracking tracking{tracker_options(arguments)};
  const LogFile log = open_log(arguments);
  heap::RunOptions options{.resident = arguments.size("--resident").value_or(0),
                           .resident_metaspace = arguments.size("--resident-metaspace").value_or(0),
                           .perm_gen = arguments.has("--permgen"),
                           .handles = arguments.has("--handles"),
                           .gc_log = log.get(),
                           .script_name = path};
  options.max_threads = arguments.number("--max-threads").value_or(options.max_threads);

  const heap::RunResult result = heap::simulate(script, flags, options);
  if (arguments.has("--log") && (std::fflush(log.get()) != 0 || std::ferror(log.get()) != 0)) {
    fail_with_errno("cannot write {}", arguments.text("--log"));
  }
  if (const auto page = arguments.find("--html")) {
    process::write_file(*page, run_html(result, flags, fmt::format("{} {}", path, fmt::join(arguments.rest, " "))));
  }
  if (arguments.json()) {
    render::print_json(run_json(result, flags));
    for (const std::string& flag : flags.unmodelled)
      render::Terminal{stderr}.line("nmt: not modelled: {}", render::printable(flag));
  } else {
    const render::Terminal terminal{stdout};
    if (log.get() == stdout) terminal.blank_line();
    if (!arguments.has("--quiet")) print_reasons(terminal, result);
    print_outcome(terminal, result, flags);
  }
  return result.outcome == heap::Outcome::completed ? kOk : kFinding;
}

}  // namespace

Command heap_run_command() {
  return {
      .name = "run",
      .summary = "run a workload script under JVM flags",
      .description =
          "Prints a GC log as HotSpot 8 would, the reason for each full collection, and the outcome. FLAGS are spelled "
          "as for java; those that are not modelled are named.\n"
          "A script has one statement a line, such as `pool cache 100`, `repeat 5000`, `new 1k..4k into cache`, `end`. "
          "`nmt heap example` shows more.\n"
          "Exit status: 0 completed, 1 out of memory or stack, 2 bad script or flag.",
      .parameters =
          {{.name = "SCRIPT",
            .help = "the workload, or - for standard input",
            .required = true,
            .completion = Completion::file},
           {.name = "--resident", .value = "SIZE", .help = "live data in old before the script starts (default 0)"},
           {.name = "--resident-metaspace", .value = "SIZE", .help = "the same for metaspace"},
           {.name = "--html", .value = "FILE", .help = "draw the spaces over time", .completion = Completion::file},
           {.name = "--log", .value = "FILE", .help = "write the GC log there", .completion = Completion::file},
           {.name = "--quiet", .help = "print only the outcome"},
           {.name = "--permgen", .help = "keep classes and interned strings in PermGen, as JDK 6 did"},
           {.name = "--handles", .help = "reach pooled objects through the handle pool, as native code does"},
           {.name = "--max-threads", .value = "N", .help = "the threads that the system allows (default 32768)"},
           {.name = "--limit",
            .value = "CATEGORY=SIZE[:ACTION]",
            .help = "a ceiling on heap, metaspace, direct, thread, gc or total, as in `nmt run`",
            .repeatable = true,
            .completion = Completion::category},
           {.name = "-o", .value = "FILE", .help = "keep the simulation's own record", .completion = Completion::file}},
      .rest = "FLAGS...",
      .examples = {{"nmt heap run app.heap -- -XX:+UseSerialGC -Xms64m -Xmx64m -Xmn16m", "see what these flags do"},
                   {"nmt heap run app.heap --html heap.html -- $JAVA_OPTS", "draw it"}},
      .run = run_simulation};
}

}  // namespace nmt::cli
