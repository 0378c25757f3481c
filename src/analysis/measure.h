// The figures that a site can be weighed by, in exports.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "analysis/profile.h"

namespace nmt::analysis {

struct Measure {
  std::string_view name;  // on the command line
  std::string_view title;
  std::string_view pprof_name;
  bool is_bytes;
  std::int64_t (*of)(const Site&);
};

// The first is the default.
inline constexpr std::array<Measure, 5> kMeasures{{
    {"bytes", "Live bytes", "inuse_space", true, [](const Site& site) { return site.bytes; }},
    {"count", "Live blocks", "inuse_objects", false, [](const Site& site) { return site.count; }},
    {"peak", "At the peak", "peak_space", true, [](const Site& site) { return site.bytes_at_peak; }},
    {"allocated", "Bytes allocated", "alloc_space", true,
     [](const Site& site) { return static_cast<std::int64_t>(site.allocated_bytes); }},
    {"allocations", "Allocations", "alloc_objects", false,
     [](const Site& site) { return static_cast<std::int64_t>(site.allocations); }},
}};

}  // namespace nmt::analysis
