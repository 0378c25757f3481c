#pragma once

#include "heap/collectors/collector.h"
#include "heap/memory/headroom.h"

namespace nmt::heap {

// Copies the young generation and compacts the whole heap, on one thread. CMS builds on it.
class SerialCollector : public Collector {
 public:
  explicit SerialCollector(const CollectorContext& context, unsigned forecast_weight = 10);

  std::byte* allocate(std::size_t size) override;
  void collect(const Request& request) override;

 protected:
  // One pause: a young collection, and a full one if that did not make room for `size`.
  void collect_for(std::size_t size, Cause cause);
  bool promotion_is_safe();
  std::size_t promotion_forecast();

  // Why old needs collecting after a young collection that went well, if it does.
  virtual std::string old_needs_collecting(const YoungPart& young);
  virtual FullPart compact(const Request& request, bool before_failing);
  virtual void after_pause(const Pause& /*pause*/) {}

  // The last young collection failed, or the last full one left eden in use and the next young one in doubt.
  bool young_is_stuck_ = false;
  Headroom headroom_;
  PaddedAverage promoted_;

 private:
  bool is_pretenured(std::size_t size) const;
  std::byte* try_allocate(std::size_t size, bool may_use_old);
  YoungPart try_young();
  unsigned next_tenuring_threshold(const AgeTable& ages);
  void collect_fully(Pause pause, const Request& request, bool before_failing = false);
  void finish(Pause& pause);
  void resize_old(std::size_t capacity_before);
  void resize_young();

  bool may_use_survivor_ = false;
};

}  // namespace nmt::heap
