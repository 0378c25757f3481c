// The screen that ends `nmt run`.
#pragma once

#include <string>
#include <vector>

#include "analysis/family.h"
#include "analysis/scan/run_leaks.h"
#include "render/terminal.h"

namespace nmt::render {

struct RunReport {
  const analysis::RunOutcome& outcome;
  std::vector<std::string> command;
  std::vector<std::string> warnings;  // about the run as a whole
  bool records_kept = false;
  const analysis::RunLeaks* leaks = nullptr;  // under --leaks
};

// The largest process is the subject. For a wrapper script or a compiler driver, that is a child.
void print_run_report(const Terminal& terminal, const RunReport& report);
void print_run_report_json(const Terminal& terminal, const RunReport& report);
void print_run_warnings(const Terminal& terminal, const RunReport& report);

}  // namespace nmt::render
