// Where a program can hold pointers outside the heap: globals, live stacks, registers, TLS and its own mappings.
#pragma once

#include <optional>

#include "analysis/scan/paused_host.h"

namespace nmt::analysis {

// The thread that runs the exit. Its registers and all of its stack below this address hold only stale pointers.
struct ExitCall {
  pid_t thread = 0;
  std::uint64_t stack_pointer = 0;
};

struct Roots {
  process::RangeSet memory;
  std::vector<std::uint64_t> values;
  // libc keeps an ended thread's table of TLS blocks, and those blocks, for the next thread. What they hold is dead.
  std::vector<std::uint64_t> idle_tls_tables;
};

Roots find_roots(PausedHost& host, const std::optional<ExitCall>& exit_call);

}  // namespace nmt::analysis
