// Checks the guards of every live block of a running process, from outside.
#pragma once

#include <optional>

#include "analysis/scan/paused_host.h"

namespace nmt::analysis {

struct DamagedBlock {
  record::FaultKind kind{};
  const Site* site = nullptr;
  std::uint64_t size = 0;
  // Nothing for blocks that the site counts but that are not found, as their headers are destroyed. Then `size` is
  // the mean of `count` blocks.
  std::optional<std::uint64_t> address;
  std::int64_t count = 1;
  std::int64_t offset = 0;          // of the first damaged byte, from the start of the block
  std::vector<std::uint8_t> bytes;  // from there to the end of the guard
};

struct Verification {
  static constexpr std::int64_t kMostListed = 100'000;

  Profile profile;  // owns the sites
  std::vector<DamagedBlock> damaged;
  std::int64_t damaged_count = 0;  // also those not listed
  std::int64_t checked_count = 0;
  std::chrono::microseconds paused{};
};

Verification verify_blocks(const Profile& running, const Progress& progress);

}  // namespace nmt::analysis
