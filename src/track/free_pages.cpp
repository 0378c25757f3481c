#include "track/free_pages.h"

#include <algorithm>

#include "base/lock.h"
#include "track/arena.h"
#include "track/backend.h"

namespace nmt::track {
namespace {

constexpr std::int64_t kLeastAllowance = 4 << 20;
constexpr std::int64_t kSoonMs = 2000;

struct Purging {
  Lock lock;
  std::int64_t highest = 0;  // since the last purge
  std::int64_t level = 0;    // at the last purge
  std::int64_t at_ms = 0;
  // Grows for a process that soon wants back what was purged, as glibc's trim threshold does.
  std::int64_t allowance = kLeastAllowance;
};
constinit Purging g_purging;

bool has_fallen_far(std::int64_t now) noexcept {
  return shared::load(g_purging.highest) - now >= shared::load(g_purging.allowance) + now / 16;
}

bool is_due(std::int64_t before, std::int64_t now) noexcept {
  Purging& state = g_purging;
  shared::store(state.highest, std::max(state.highest, before));
  if (!has_fallen_far(now)) return false;
  const std::int64_t now_ms = sys::monotonic_ms();
  const std::int64_t regrown = state.highest - state.level;
  const bool is_cycle = state.at_ms != 0 && now_ms - state.at_ms < kSoonMs && regrown > state.allowance / 2;
  if (is_cycle) {
    shared::store(state.allowance, std::max(state.allowance, 2 * regrown));
    state.at_ms = 0;
    return false;
  }
  shared::store(state.allowance, kLeastAllowance);
  shared::store(state.highest, now);
  state.level = now;
  state.at_ms = now_ms;
  return true;
}

}  // namespace

void consider_purging(std::size_t freed) noexcept {
  const std::int64_t now = shared::load(header().total.settled);
  const std::int64_t before = now + static_cast<std::int64_t>(freed);
  // A heap of steady size writes nothing here.
  if (before <= shared::load(g_purging.highest) && !has_fallen_far(now)) return;
  if (!g_purging.lock.try_lock()) return;
  const bool purges = is_due(before, now);
  g_purging.lock.unlock();
  if (purges) backend::purge();
}

}  // namespace nmt::track
