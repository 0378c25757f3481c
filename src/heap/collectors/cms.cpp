#include "heap/collectors/cms.h"

#include <fmt/core.h>

#include "heap/collectors/reasons.h"

namespace nmt::heap {
namespace {

constexpr unsigned kCmsForecastWeight = 50;
constexpr std::size_t kBootstrapOccupancy = 50;
constexpr std::size_t kTriggerRatio = 80;
constexpr std::size_t kMarksPerTurn = 1024;
constexpr std::chrono::seconds kWaitDuration{2};
constexpr std::chrono::milliseconds kShortestCycle{10};
// CMSScheduleRemarkEdenSizeThreshold: with more than this in eden, the remark waits for a young collection.
constexpr std::size_t kEdenForPromptRemark = 2 * kMiB;

}  // namespace

CmsCollector::CmsCollector(const CollectorContext& context)
    : SerialCollector(context, kCmsForecastWeight), settled_capacity_(sizes_.initial.old) {}

bool CmsCollector::run_cycle(const Request& request) {
  collect_for(0, request.cause);
  open_cycle(request.reason);
  close_cycle();
  return true;
}

bool CmsCollector::request_cycle(const std::string& reason) {
  requested_ = reason;
  return true;
}

void CmsCollector::take_turn() {
  if (mark_) {
    mark_->mark_some(kMarksPerTurn);
  } else if (std::exchange(awake_, false)) {
    idle_time_ = {};
    if (const std::string reason = reason_for_cycle(); !reason.empty()) open_cycle(reason);
  }
}

void CmsCollector::work(std::chrono::microseconds time) {
  cycle_time_ += time;
  if (mark_ && cycle_time_ >= kShortestCycle && heap_.eden().used() <= kEdenForPromptRemark) close_cycle();
}

void CmsCollector::idle(std::chrono::milliseconds time) {
  idle_time_ += time;
  if (idle_time_ >= kWaitDuration) awake_ = true;
  take_turn();
  if (mark_) close_cycle();
}

FullPart CmsCollector::compact(const Request& request, bool /*before_failing*/) {
  const bool was_open = mark_.has_value();
  mark_.reset();
  FullPart part = collect_all(request, {}, world_.workers);
  part.ended_cycle = was_open;
  if (was_open && request.cause != Cause::system_gc) {
    part.reason += " The concurrent cycle had not finished, so this is a concurrent mode failure.";
  }
  if (young_is_stuck_) heap_.old().expand(heap_.old().room());
  return part;
}

void CmsCollector::after_pause(const Pause& pause) {
  awake_ = true;
  if (pause.full) settled_capacity_ = heap_.old().capacity();
  if (mark_) close_cycle();
}

std::string CmsCollector::reason_for_cycle() {
  const OldGeneration& old = heap_.old();
  const auto is_past = [&](std::size_t percent) { return old.used() * 100 > old.capacity() * percent; };
  const auto past = [&](std::size_t percent, std::string_view what) {
    return fmt::format("Old is {}% full, past the {}% {}.", old.used() * 100 / old.capacity(), percent, what);
  };
  const std::size_t free_ratio = flags_.min_heap_free_ratio;
  const std::size_t trigger =
      flags_.cms_initiating_occupancy.value_or(100 - free_ratio + kTriggerRatio * free_ratio / 100);
  if (is_past(trigger)) return past(trigger, "of CMSInitiatingOccupancyFraction");
  if (!flags_.cms_occupancy_only) {
    if (cycles_ == 0 && is_past(kBootstrapOccupancy))
      return past(kBootstrapOccupancy, "at which CMS times a first cycle");
    if (old.capacity() > settled_capacity_) return reason::old_expanded(settled_capacity_, old.capacity());
    // The real estimate is in seconds. Here a cycle lasts until the next young collection.
    if (cycles_ != 0 && old.free() < 2 * promoted_.padded()) return "At this rate old would fill before a cycle ends.";
  }
  if (young_is_stuck_ || !promotion_is_safe()) return reason::next_promotion_may_fail(old.room(), promotion_forecast());
  return requested_;
}

void CmsCollector::open_cycle(const std::string& reason) {
  host_.report_cycle_start(reason);
  host_.prepare_collection(CollectorHost::SoftReferences::clear_stale);
  mark_.emplace(world_, flags_.cms_class_unloading);
  cycle_time_ = {};
  ++cycles_;
}

void CmsCollector::close_cycle() {
  const Occupancy before = host_.occupancy();
  sweep(heap_, mark_.value().remark());
  mark_.reset();
  host_.finish_collection(true);
  OldGeneration& old = heap_.old();
  if (const std::size_t least = headroom_.least_for(old.used()); least > old.capacity()) {
    old.expand(std::max(least - old.capacity(), old.smallest_resize()));
  }
  settled_capacity_ = old.capacity();
  requested_.clear();
  awake_ = young_is_stuck_ = false;
  host_.report_cycle_end(before);
}

}  // namespace nmt::heap
