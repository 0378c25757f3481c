// What happened while the program was stopped.
#pragma once

#include <optional>
#include <string>

#include "heap/phases/scavenge.h"
#include "heap/result.h"

namespace nmt::heap {

struct YoungPart {
  Occupancy before;
  Occupancy after;
  Scavenge scavenge;
  bool skipped = false;  // old could not guarantee room
  unsigned tenuring_threshold = 0;

  bool succeeded() const { return !skipped && !scavenge.failed(); }
  std::size_t promoted() const { return after.old - before.old; }
};

struct FullPart {
  Occupancy before;
  Occupancy after;
  std::string reason;
  bool promotion_failed = false;
  bool ended_cycle = false;  // a concurrent one was open
};

struct Pause {
  Cause cause = Cause::allocation_failure;
  std::optional<YoungPart> young;
  std::optional<FullPart> full;

  bool is_concurrent_mode_failure() const { return full && full->ended_cycle && cause != Cause::system_gc; }
};

// The rest of the VM, as a collector sees it.
class CollectorHost {
 public:
  enum class SoftReferences { keep, clear_stale, clear_all };

  virtual Occupancy occupancy() = 0;
  virtual void prepare_collection(SoftReferences soft) = 0;
  // Acts on the weak references that were emptied. `old_collected` allows for unloaded classes.
  virtual void finish_collection(bool old_collected) = 0;

  virtual void report(const Pause& pause) = 0;
  virtual void report_cycle_start(const std::string& reason) = 0;
  virtual void report_cycle_end(const Occupancy& before_sweep) = 0;

 protected:
  ~CollectorHost() = default;
};

}  // namespace nmt::heap
