// Runs a workload script on the simulated JVM.
#pragma once

#include <cstddef>
#include <cstdio>
#include <string_view>

#include "heap/flags/jvm_flags.h"
#include "heap/result.h"

namespace nmt::heap {

// What the flags do not say about a run.
struct RunOptions {
  std::size_t resident = 0;  // the VM's own live data in old
  std::size_t resident_metaspace = 0;
  bool perm_gen = false;            // as in JDK 6: classes and interned strings live in PermGen
  bool handles = false;             // roots reach objects through a handle pool
  std::size_t max_threads = 32768;  // as `ulimit -u` or a container's pids.max would set
  std::FILE* gc_log = nullptr;      // gets the log as the run goes
  std::string_view script_name = "script";
};

// The tracker, with options as in NMT_OPTIONS, so that `nmt report` and `nmt top` can watch a simulation. Its record
// ends with this object.
class Tracking {
 public:
  explicit Tracking(std::string_view options = {});
  Tracking(const Tracking&) = delete;
  ~Tracking();
};

// Starts the embedded tracker if nothing has yet. Throws InputError for a bad script, or flags that cannot be
// simulated.
RunResult simulate(std::string_view script, const JvmFlags& flags, const RunOptions& options = {});

}  // namespace nmt::heap
