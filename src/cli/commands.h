// One function for each command, defined in the file of that name. commands.cpp lists them.
#pragma once

#include "cli/command.h"

namespace nmt::cli {

// Tracking and reading
Command run_command();
Command ls_command();
Command report_command();
Command sites_command();
Command snapshot_command();
Command diff_command();
Command limit_command();

// Explaining
Command why_command();
Command top_command();
Command export_command();
Command serve_command();

// Scanning
Command leaks_command();
Command verify_command();

// Simulating
Command heap_command();
Command heap_run_command();
Command heap_example_command();
Command heap_explain_command();
Command heap_fit_command();

}  // namespace nmt::cli
