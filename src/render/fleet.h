// Every tracked process in one line each, for `nmt top` and for the first page of `nmt serve`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/watch.h"
#include "render/json.h"

namespace nmt::render {

struct ProcessLine {
  analysis::Target target;
  pid_t pid;  // in our namespace
  analysis::Process process;
  analysis::Usage total;
  std::optional<double> bytes_per_second;  // none if it is too early to tell

  static std::vector<std::string> titles() { return {"pid", "growth", "held", "peak", "age", "command"}; }
  std::vector<std::string> cells() const;
  bool grows() const { return bytes_per_second.value_or(0) > 0; }
};

// Those that are running: the fastest growing first, then the largest.
std::vector<ProcessLine> survey_processes(analysis::Watch& watch);

Json fleet_json(const std::vector<ProcessLine>& lines);
// Also links to the processes that ended and left a record.
std::string fleet_page(const std::vector<ProcessLine>& lines);

}  // namespace nmt::render
