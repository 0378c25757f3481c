#include "heap/collectors/cms.h"

#include <fmt/core.h>

#include "heap/collectors/reasons.h"

namespace nmt::heap {
namespace {

constexpr unsigned kCmsForecastWeight = 50;
constexpr std::size_t kBootstrapOccupancy = 50;
constexpr std::size_t kTriggerRatio = 80;
constexpr std::chrono::seconds kWaitDuration{2};

// How long a concurrent mark takes against the simulated clock. A sweep takes as long as its mark.
constexpr std::chrono::nanoseconds kTimePerMark{100};
constexpr std::chrono::nanoseconds kShortestMark = std::chrono::milliseconds{4};

// The abortable preclean: CMSScheduleRemarkEdenSizeThreshold, CMSScheduleRemarkEdenPenetration,
// CMSAbortablePrecleanWaitMillis and CMSMaxAbortablePrecleanTime.
constexpr std::size_t kEdenForPromptRemark = 2 * kMiB;
constexpr std::size_t kEdenPercentForRemark = 50;
constexpr std::chrono::milliseconds kPrecleanNap{100};
constexpr std::chrono::seconds kLongestPreclean{5};

// A script may sleep for longer than nanoseconds can count.
constexpr std::chrono::milliseconds kLongerThanAnyCycle = std::chrono::hours{1};

}  // namespace

CmsCollector::CmsCollector(const CollectorContext& context)
    : SerialCollector(context, kCmsForecastWeight), settled_capacity_(sizes_.initial.old) {
  heap_.old().claims.emplace();
}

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
  const std::size_t eden = heap_.eden().used();
  if (cycle_) {
    let_pass(time_to_allocate(excess(eden, eden_at_last_turn_)));
  } else if (std::exchange(awake_, false)) {
    idle_time_ = {};
    if (const std::string reason = reason_for_cycle(); !reason.empty()) open_cycle(reason);
  }
  eden_at_last_turn_ = eden;
}

void CmsCollector::work(std::chrono::microseconds time) { let_pass(time); }

void CmsCollector::idle(std::chrono::milliseconds time) {
  idle_time_ += time;
  if (idle_time_ >= kWaitDuration) awake_ = true;
  take_turn();
  let_pass(std::min(time, kLongerThanAnyCycle));
}

void CmsCollector::let_pass(std::chrono::nanoseconds time) {
  if (!cycle_) return;
  Cycle& cycle = *cycle_;
  const std::chrono::nanoseconds before = std::exchange(cycle.age, cycle.age + time);
  if (cycle.phase == Phase::mark) {
    const bool marked = cycle.mark.mark_some(cycle.age / kTimePerMark - before / kTimePerMark);
    if (!marked || cycle.age < kShortestMark) return;
    cycle.marking_time = std::max(kShortestMark, kTimePerMark * static_cast<std::int64_t>(cycle.mark.scanned()));
    cycle.due = cycle.marking_time;
    cycle.phase = Phase::preclean;
    cycle.watches_eden = heap_.eden().used() * 10 < heap_.eden().capacity();
    if (heap_.eden().used() <= kEdenForPromptRemark) start_sweep();
  }
  while (cycle.phase == Phase::preclean && cycle.due <= cycle.age) consider_remark();
  if (cycle.phase == Phase::sweep && cycle.due <= cycle.age) close_cycle();
}

void CmsCollector::start_sweep() {
  Cycle& cycle = cycle_.value();
  cycle.phase = Phase::sweep;
  cycle.due += cycle.marking_time;
}

// The remark waits for eden to be half full, so as not to follow a young pause at once. But the thread looks only after
// a nap or a pause, so young collections that come faster than that hold it back until old is all but full.
void CmsCollector::consider_remark() {
  Cycle& cycle = cycle_.value();
  const Space& eden = heap_.eden();
  const bool is_due = cycle.watches_eden && eden.used() * 100 > eden.capacity() * kEdenPercentForRemark;
  if (is_due || !promotion_is_safe() || cycle.due - cycle.marking_time >= kLongestPreclean) return start_sweep();
  cycle.due += kPrecleanNap;
}

FullPart CmsCollector::compact(const Request& request, bool /*before_failing*/) {
  const bool was_open = cycle_.has_value();
  cycle_.reset();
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
  eden_at_last_turn_ = heap_.eden().used();
  if (cycle_ && cycle_->phase == Phase::preclean) {
    cycle_->due = cycle_->age;
    cycle_->watches_eden = true;
    consider_remark();
  }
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
    // The real estimate is in seconds. This one expects a cycle to last until the next young collection.
    if (cycles_ != 0 && old.free() < 2 * promoted_.padded()) return "At this rate old would fill before a cycle ends.";
  }
  if (young_is_stuck_ || !promotion_is_safe()) return reason::next_promotion_may_fail(old.room(), promotion_forecast());
  return requested_;
}

void CmsCollector::open_cycle(const std::string& reason) {
  host_.report_cycle_start(reason);
  host_.prepare_collection(CollectorHost::SoftReferences::clear_stale);
  cycle_.emplace(world_, flags_.cms_class_unloading);
  ++cycles_;
}

void CmsCollector::close_cycle() {
  const Occupancy before = host_.occupancy();
  sweep(heap_, cycle_.value().mark.remark());
  cycle_.reset();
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
