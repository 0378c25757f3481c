#pragma once

#include <optional>

#include "heap/collectors/pause.h"
#include "heap/report/gc_log.h"

namespace nmt::heap {

// Keeps a run's collections for its result, and passes them on to the log.
class Journal {
 public:
  Journal(const JvmFlags& flags, bool perm_gen, std::FILE* log);

  void add(const Pause& pause, Moment moment);
  void add_cycle_start(const std::string& reason, const Occupancy& now, Moment moment);
  void add_cycle_end(const Occupancy& before_sweep, Moment moment);
  std::vector<Collection> finish(const Occupancy& at_end);

 private:
  std::optional<GcLog> log_;
  std::vector<Collection> collections_;
};

}  // namespace nmt::heap
