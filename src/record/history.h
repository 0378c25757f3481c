// What a site held in the past. The host samples every site now and then, from inside an allocation, so a process
// that allocates nothing takes no samples.
#pragma once

#include "record/view.h"

namespace nmt::record {

// The least that the site held at any sample of the bucket.
inline std::uint64_t floor_in(const View& view, const Site& site, const Bucket& bucket) noexcept {
  if (!site.has_series) return site.series_or_since <= bucket.first_sample ? site.sampled_bytes : 0;
  const Series* series = view.find(Ref<Series>{site.series_or_since});
  return series != nullptr ? series->floor[bucket.slot % kBuckets] : 0;
}

}  // namespace nmt::record
