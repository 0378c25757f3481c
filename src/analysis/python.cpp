#include "analysis/python.h"

#include <algorithm>

namespace nmt::analysis {

bool is_python_interpreter(std::string_view module) {
  return module == "python" || module.starts_with("python3") || module.starts_with("libpython3");
}

bool runs_python_code(const Frame& frame) {
  return frame.function.starts_with("_PyEval_EvalFrame") || frame.function.starts_with("_TAIL_CALL_");
}

void note_python_pools(Profile& profile) {
  // Known by their size, since the interpreter is usually stripped: 1 MiB, or 256 KiB before Python 3.10.
  const auto maps_pools = [&](const Site& site) {
    const auto each_has = [&](std::uint64_t bytes) { return site.allocated_bytes == site.allocations * bytes; };
    return site.source == record::Source::mapping && site.allocations != 0 &&
           (each_has(1 << 20) || each_has(256 << 10)) && is_python_interpreter(profile.stacks.library(site.stack));
  };
  if (std::ranges::none_of(profile.sites, maps_pools)) return;
  profile.add_blind_spot(
      "Python keeps objects of up to 512 bytes in its own pools, and a pool has the stack of whatever needed a new "
      "one; run with PYTHONMALLOC=malloc to track each object");
}

}  // namespace nmt::analysis
