// How much of the live blocks is in memory. Only a block that spans whole pages can have any that is not, so only the
// blocks around the heap's absent pages are looked at, and the process runs on meanwhile.
#pragma once

#include "analysis/scan/heap.h"

namespace nmt::analysis {

struct ResidentBlocks {
  std::vector<std::int64_t> bytes;  // by category; `tracker` has the headers and guards
  bool is_estimate = false;         // as the process's memory may not be read
};

// `resident` are the heap's resident pages. The result is no more than they hold.
ResidentBlocks measure_resident_blocks(const Profile& profile, const process::AddressSpace& space,
                                       const process::RangeSet& resident);

}  // namespace nmt::analysis
