#include <sys/stat.h>

#include <nlohmann/json.hpp>

#include "analysis/record_io/record_file.h"
#include "analysis/record_io/save.h"
#include "analysis/target.h"
#include "cli/commands.h"
#include "process/error.h"
#include "render/json.h"
#include "render/process_text.h"
#include "render/progress.h"
#include "render/text.h"

namespace nmt::cli {
namespace {

void refuse_to_lose_data(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return;
  const analysis::Occupant occupant = analysis::occupant_of(path);
  if (occupant == analysis::Occupant::other) fail("-o {}: that file exists, and is not a record to replace", path);
  if (occupant == analysis::Occupant::live_record) fail("-o {}: a running process keeps its record there", path);
}

int snapshot(const Arguments& arguments) {
  const std::string& path = arguments.text("-o");
  render::Progress progress{"reading the record"};
  const analysis::Profile profile = analysis::open_profile(arguments.text("TARGET"));
  refuse_to_lose_data(path);
  progress.step("saving it with its names");
  analysis::save_record(profile, path);
  progress.finish();
  if (path == "-" || path == "/dev/stdout") return kOk;

  if (arguments.json()) {
    render::print_json({{"process", render::process_json(profile.process)},
                        {"record", path},
                        {"total", render::usage_json(profile.total)},
                        {"blind_spots", render::all_blind_spots(profile)}});
    return kOk;
  }
  const render::Terminal terminal{stdout};
  const std::string file = render::printable(render::shell_word(path));
  terminal.line("Saved pid {}, holding {}, in {}", profile.process.pid, render::bytes_text(profile.total.bytes()),
                file);
  render::print_blind_spots(terminal, render::all_blind_spots(profile));
  if (profile.live_pid) {
    render::print_next_step(terminal, fmt::format("nmt diff {} {}", file, *profile.live_pid),
                            "later, for what changed");
  }
  return kOk;
}

}  // namespace

Command snapshot_command() {
  return {.name = "snapshot",
          .summary = "save this moment of a process in a file",
          .description =
              "The file is a TARGET like any other. It carries the names of its frames, so it reads right "
              "on another machine and after a rebuild. The process is not stopped.",
          .parameters = {target_parameter(),
                         {.name = "-o",
                          .value = "FILE",
                          .help = "where to save it; only an older snapshot or record is replaced",
                          .required = true,
                          .completion = Completion::file}},
          .examples = {{"nmt snapshot 4242 -o before.nmt", "take a baseline for `nmt diff before.nmt 4242`"}},
          .run = snapshot};
}

}  // namespace nmt::cli
