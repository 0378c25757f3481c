// A site's true totals: its own, plus every thread's cell for it. Exact while threads move cells, and after a kill.
#pragma once

#include <span>

#include "record/view.h"

namespace nmt::record {

inline void add_to(Totals& sum, const Totals& part) noexcept {
  sum.allocated.count += part.allocated.count;
  sum.allocated.bytes += part.allocated.bytes;
  sum.freed.count += part.freed.count;
  sum.freed.bytes += part.freed.bytes;
}

// Gathers all cells once, so that each site then costs one look-up and not one per thread.
class TotalsReader {
 public:
  struct Gathered {
    Totals totals;
    SiteId site;
    std::uint16_t version;  // of the site, before its first cell was read
  };

  // How many entries the constructor wants.
  static std::size_t scratch_size(const View& view) noexcept;

  // Any power of two of entries gives right answers; too few make them slow.
  TotalsReader(const View& view, std::span<Gathered> scratch) noexcept;

  // In a busy process, a free can be seen before its allocation, so what is live can be a little below zero.
  Totals of(const Site& site) const noexcept;

 private:
  Gathered& entry_for(SiteId id) const noexcept;
  Totals ask_every_thread(const Site& site) const noexcept;

  View view_;
  std::span<Gathered> scratch_;
  bool complete_ = true;
};

}  // namespace nmt::record
