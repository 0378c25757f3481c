#pragma once

#include <optional>

#include "heap/collectors/serial.h"
#include "heap/phases/concurrent_mark.h"

namespace nmt::heap {

// Serial's young and full collections, with concurrent cycles in between that sweep old without moving anything.
// A real cycle races the program. Here it runs by the simulated clock.
class CmsCollector final : public SerialCollector {
 public:
  explicit CmsCollector(const CollectorContext& context);

  bool run_cycle(const Request& request) override;
  bool request_cycle(const std::string& reason) override;
  void take_turn() override;
  void work(std::chrono::microseconds time) override;
  void idle(std::chrono::milliseconds time) override;

 private:
  enum class Phase { mark, preclean, sweep };
  struct Cycle {
    Cycle(const World& world, bool unloads_classes) : mark(world, unloads_classes) {}

    ConcurrentMark mark;
    Phase phase = Phase::mark;
    std::chrono::nanoseconds age{};
    std::chrono::nanoseconds marking_time{};
    std::chrono::nanoseconds due{};  // the age at which the preclean next looks at eden, or the sweep ends
    bool watches_eden = false;       // only from a time when it was nearly empty
  };

  std::string old_needs_collecting(const YoungPart& /*young*/) override { return {}; }
  FullPart compact(const Request& request, bool before_failing) override;
  void after_pause(const Pause& pause) override;

  std::string reason_for_cycle();
  void open_cycle(const std::string& reason);
  void let_pass(std::chrono::nanoseconds time);
  void consider_remark();
  void start_sweep();
  void close_cycle();

  std::optional<Cycle> cycle_;
  std::string requested_;
  bool awake_ = false;  // the real thread looks at old only after a pause, or after two seconds
  std::chrono::milliseconds idle_time_{};
  std::size_t eden_at_last_turn_ = 0;
  std::size_t cycles_ = 0;
  std::size_t settled_capacity_;
};

}  // namespace nmt::heap
