#include "cli/scan_at_exit.h"

#include <csignal>

#include "analysis/scan/leak_scan.h"
#include "analysis/target.h"
#include "base/kernel_text.h"
#include "cli/command.h"
#include "process/error.h"
#include "record/leak_facts.h"
#include "render/scan_view.h"

namespace nmt::cli {
namespace {

using Words = std::span<const std::string_view>;

int scan(Words words) {
  if (words.size() != 5) fail("{} is for libnmt.so alone; see `nmt leaks --help`", record::kScanAtExit);
  const analysis::Profile running = analysis::read_profile({std::string{words[0]}});
  if (!running.live_pid) fail("/proc does not show it under its pid");
  const auto suppressions = analysis::Suppressions::read(std::string{words[1]});
  const analysis::ExitCall call{static_cast<pid_t>(leading_number(words[3]).value_or(0)),
                                leading_number(words[4]).value_or(0)};
  analysis::LeakScan scan = analysis::scan_for_leaks(running, suppressions, {}, call);
  render::Terminal{stdout}.write(leak_fact_of(scan.groups));

  const analysis::LeakReport report = leak_report(scan.profile, scan.groups);
  if (report.lost.count == 0) return kOk;
  if (words[2] == record::kPrintLeaks) {
    scan.profile.process.state = analysis::State::exited;
    render::print_leaks(render::Terminal{stderr}, scan.profile, report, {}, render::kLeaksAtExit, "nmt: leak: ");
  }
  return kFinding;
}

}  // namespace

int scan_at_exit(Words words) {
  // The report leaves in one piece, and the result is kept even if nobody reads the report.
  std::setvbuf(stderr, nullptr, _IOFBF, 1 << 16);
  std::signal(SIGPIPE, SIG_IGN);
  try {
    return scan(words);
  } catch (const std::exception& error) {
    render::Terminal{stdout}.write(error.what());
    return kCouldNotTell;
  }
}

}  // namespace nmt::cli
