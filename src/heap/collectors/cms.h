#pragma once

#include <optional>

#include "heap/collectors/serial.h"
#include "heap/phases/concurrent_mark.h"

namespace nmt::heap {

// Serial's young and full collections, with concurrent cycles in between that sweep old without moving anything.
// A real cycle races the program. Here it ends after the next young collection, when the program sleeps, or when it has
// worked for a while and left eden nearly empty.
class CmsCollector final : public SerialCollector {
 public:
  explicit CmsCollector(const CollectorContext& context);

  bool run_cycle(const Request& request) override;
  bool request_cycle(const std::string& reason) override;
  void take_turn() override;
  void work(std::chrono::microseconds time) override;
  void idle(std::chrono::milliseconds time) override;

 private:
  std::string old_needs_collecting(const YoungPart& /*young*/) override { return {}; }
  FullPart compact(const Request& request, bool before_failing) override;
  void after_pause(const Pause& pause) override;

  std::string reason_for_cycle();
  void open_cycle(const std::string& reason);
  void close_cycle();

  std::optional<ConcurrentMark> mark_;
  std::string requested_;
  bool awake_ = false;  // the real thread looks at old only after a pause, or after two seconds
  std::chrono::milliseconds idle_time_{};
  std::chrono::microseconds cycle_time_{};
  std::size_t cycles_ = 0;
  std::size_t settled_capacity_;
};

}  // namespace nmt::heap
