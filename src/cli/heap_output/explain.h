// What `nmt heap explain` prints.
#pragma once

#include <optional>
#include <string>

#include "heap/log/advice.h"
#include "heap/log/workload.h"

namespace nmt::cli {

struct SavedWorkload {
  std::string path;
  heap::log::Workload workload;
  std::string command;  // that runs it under the logged flags
};

struct ExplainedLog {
  const heap::log::GcLog& log;
  heap::log::Explanation explanation;
  std::optional<SavedWorkload> saved;
};

// Lists the `top` longest full collections.
void print_explained_text(const ExplainedLog& explained, std::size_t top);
void print_explained_json(const ExplainedLog& explained);

}  // namespace nmt::cli
