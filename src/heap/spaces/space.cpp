#include "heap/spaces/space.h"

#include <sys/mman.h>

#include <algorithm>

#include "heap/units.h"
#include "track/embedded.h"

namespace nmt::heap {

bool Space::resize(std::size_t capacity) {
  std::byte* const end = bottom_ + round_up(std::clamp(capacity, used(), max_capacity()), kPage);
  if (end > end_) {
    if (!track::commit(end_, end - end_)) return false;
    // Page faults are most of a short run's time.
    madvise(end_, end - end_, MADV_HUGEPAGE);
  } else if (end < end_) {
    track::uncommit(end, end_ - end);
  }
  end_ = end;
  return true;
}

}  // namespace nmt::heap
