// What `nmt heap run` and `nmt heap example` print.
#pragma once

#include <string>

#include "heap/result.h"
#include "render/json.h"
#include "render/terminal.h"

namespace nmt::cli {

render::Json run_json(const heap::RunResult& result, const heap::JvmFlags& flags);

// The chart of the spaces over time.
std::string run_html(const heap::RunResult& result, const heap::JvmFlags& flags, std::string_view title);

// Why each full collection and each cycle happened.
void print_reasons(const render::Terminal& terminal, const heap::RunResult& result);
void print_outcome(const render::Terminal& terminal, const heap::RunResult& result, const heap::JvmFlags& flags);

}  // namespace nmt::cli
