#pragma once

#include <chrono>
#include <memory>

#include "heap/collectors/padded_average.h"
#include "heap/collectors/pause.h"
#include "heap/phases/plan.h"
#include "heap/units.h"

namespace nmt::heap {

struct CollectorContext {
  const JvmFlags& flags;
  const HeapSizes& sizes;
  World world;
  CollectorHost& host;
};

// A full collection that someone asks for.
struct Request {
  Cause cause;
  std::string reason;
  bool last_resort = false;  // clears soft references
};

// The policy: where an object goes, and which phases run when there is no room for it.
class Collector {
 public:
  explicit Collector(const CollectorContext& context);
  virtual ~Collector() = default;

  // Memory outside a TLAB. Null when no collection can make room.
  virtual std::byte* allocate(std::size_t size) = 0;
  virtual void collect(const Request& request) = 0;

  // For a collector that works beside the program. The first two are false if this one does not.
  virtual bool run_cycle(const Request& /*request*/) { return false; }
  virtual bool request_cycle(const std::string& /*reason*/) { return false; }
  virtual void take_turn() {}
  virtual void work(std::chrono::microseconds /*time*/) {}  // the program is busy, but allocates little
  virtual void idle(std::chrono::milliseconds /*time*/) {}

 protected:
  YoungPart collect_young(CopyStyle style);
  FullPart collect_all(const Request& request, const SlideRules& rules, Workers& workers);

  // Sliding that leaves small holes in place, except each fourth time.
  SlideRules lazy_slide(bool must_compact);

  const JvmFlags& flags_;
  const HeapSizes& sizes_;
  World world_;
  Heap& heap_;
  CollectorHost& host_;
  unsigned tenuring_threshold_;
  std::size_t full_collections_ = 0;
};

// The simulated clock's rule: a millisecond for each MiB.
inline std::chrono::nanoseconds time_to_allocate(std::size_t bytes) {
  return std::chrono::nanoseconds{bytes * 1'000'000 / kMiB};
}

unsigned max_tenuring_threshold(const JvmFlags& flags);

// The largest that the collector may make each space.
HeapPlan plan_heap(const JvmFlags& flags, const HeapSizes& sizes, std::size_t perm);

std::unique_ptr<Collector> make_collector(const CollectorContext& context);

}  // namespace nmt::heap
