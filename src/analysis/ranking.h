// Which sites and libraries matter most.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/profile.h"

namespace nmt::analysis {

enum class Order { bytes, peak, allocations };

// The figure that an order goes by.
std::int64_t weight_of(const Site& site, Order order);

// All sites that ever allocated, of one category or of all, largest first.
std::vector<const Site*> rank_sites(const Profile& profile, Order order, std::optional<record::Category> category = {});

// What is live says little once a program has cleaned up, as most do before they exit. Then the peak is the view.
Order telling_order(const Profile& profile);

struct LibraryShare {
  std::string_view name;  // empty when unknown
  std::int64_t bytes = 0;
  std::int64_t bytes_at_peak = 0;
  std::int64_t blocks = 0;
  std::uint64_t allocations = 0;
};

// The `app` category by the library that asked, largest first.
std::vector<LibraryShare> app_by_library(const Profile& profile);

}  // namespace nmt::analysis
