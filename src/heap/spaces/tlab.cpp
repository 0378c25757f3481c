#include "heap/spaces/tlab.h"

#include "heap/object/object.h"
#include "heap/units.h"

namespace nmt::heap {
namespace {

// HotSpot's policy, for the one thread that allocates.
constexpr std::size_t kRefillsPerCollection = 50;
constexpr std::size_t kRefillWasteFraction = 64;
constexpr std::size_t kWasteIncrement = 32;
constexpr std::size_t kFillerReserve = 16;
constexpr std::size_t kSmallestTlab = 2 * kKiB;

constexpr std::size_t kZeroingStep = 16 * kKiB;

}  // namespace

bool Tlab::refill(Space& eden, std::size_t size) {
  if (static_cast<std::size_t>(end_ - top_) > waste_limit_) {
    waste_limit_ += kWasteIncrement;
    return false;
  }
  retire();
  const std::size_t desired =
      std::max<std::size_t>(round_down(eden.capacity() / kRefillsPerCollection, kObjectAlignment), kSmallestTlab);
  const std::size_t taken = std::min(eden.free(), desired + size);
  if (taken < size + kFillerReserve) return false;
  top_ = zeroed_ = eden.allocate(taken);
  end_ = top_ + taken - kFillerReserve;
  waste_limit_ = desired / kRefillWasteFraction;
  return true;
}

std::byte* Tlab::allocate_slow(Space& eden, std::size_t size) {
  if (size > static_cast<std::size_t>(end_ - top_) && !refill(eden, size)) return nullptr;
  const std::size_t ahead = std::min<std::size_t>(size + kZeroingStep, end_ - top_) - (zeroed_ - top_);
  eden.zero(zeroed_, ahead);
  zeroed_ += ahead;
  return allocate(size);
}

}  // namespace nmt::heap
