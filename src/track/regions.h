// The host's mappings, in address order, each counted at its site. All of it needs the lock to be held.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/lock.h"
#include "track/thread_state.h"

namespace nmt::track::regions {

inline constinit Lock g_lock;

struct Range {
  std::uintptr_t start;
  std::uintptr_t end;

  // The whole pages that a system call would act on.
  static Range of(const void* start, std::size_t size) noexcept;
  std::int64_t size() const noexcept { return static_cast<std::int64_t>(end - start); }
  std::int64_t overlap(const record::Region& region) const noexcept {
    return static_cast<std::int64_t>(std::min(end, region.end) - std::max(start, region.start));
  }
};

// The lowest region that overlaps the range, or null.
record::Region* first_in(Range range) noexcept;

template <class Visit>
void for_each_in(Range range, Visit visit) noexcept {
  for (record::Region* region = nullptr; range.start < range.end && (region = first_in(range)) != nullptr;) {
    range.start = region->end;
    visit(*region);
  }
}

const record::Site& site_of(const record::Region& region) noexcept;
bool is_thread_stack(const record::Region& region) noexcept;

// Replaces whatever the range held with one new mapping.
void add(ThreadState& thread, Range range, record::SiteId site, std::uint32_t flags, bool committed) noexcept;
void remove(ThreadState& thread, Range range) noexcept;

// Whether pages with these flags and this protection are memory that the process has to be given. Pages of a file on
// disk are not, unless they are private and writable: the kernel can drop them.
bool is_commitment(std::uint32_t flags, int protection) noexcept;
void protect(ThreadState& thread, Range range, int protection) noexcept;

void set_committed(ThreadState& thread, record::Region& region, std::uint64_t bytes) noexcept;

}  // namespace nmt::track::regions
