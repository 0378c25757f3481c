#include "heap/runtime/journal.h"

namespace nmt::heap {

Journal::Journal(const JvmFlags& flags, bool perm_gen, std::FILE* log) {
  if (log != nullptr) log_.emplace(log, flags, perm_gen);
}

void Journal::add(const Pause& pause, Moment moment) {
  if (log_) log_->write(pause, moment);
  if (const auto& young = pause.young; young && young->succeeded()) {
    collections_.push_back(
        {CollectionKind::young, pause.cause, moment.step, young->before, young->after, young->tenuring_threshold});
  }
  if (const auto& full = pause.full) {
    collections_.push_back({CollectionKind::full, pause.cause, moment.step, full->before, full->after, 0,
                            full->promotion_failed, pause.is_concurrent_mode_failure(), full->reason});
  }
}

void Journal::add_cycle_start(const std::string& reason, const Occupancy& now, Moment moment) {
  if (log_) log_->write_cycle_start(now, moment);
  collections_.push_back(
      {CollectionKind::cms_cycle, Cause::cms_initial_mark, moment.step, now, now, 0, false, false, reason});
}

void Journal::add_cycle_end(const Occupancy& before_sweep, Moment moment) {
  if (log_) log_->write_cycle_end(before_sweep, moment);
}

std::vector<Collection> Journal::finish(const Occupancy& at_end) {
  if (log_) log_->write_heap(at_end);
  return std::move(collections_);
}

}  // namespace nmt::heap
