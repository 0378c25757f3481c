#include "heap/spaces/tlab.h"

#include <cmath>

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
constexpr float kAllocationWeight = 0.35F;

}  // namespace

void Tlab::drop_buffer() {
  allocated_ += top_ - start_;
  start_ = top_ = end_ = nullptr;
}

void Tlab::retire(const Space& eden) {
  drop_buffer();
  if (allocated_ != 0 && eden.used() > eden.capacity() / 2) {
    const float share = std::min(static_cast<float>(allocated_) / static_cast<float>(eden.used()), 1.0F);
    share_of_eden_ = std::lerp(share_of_eden_, share, kAllocationWeight);
  }
  allocated_ = 0;
}

std::byte* Tlab::allocate_slow(Space& eden, std::size_t size) {
  if (static_cast<std::size_t>(end_ - top_) > waste_limit_) {
    waste_limit_ += kWasteIncrement;
    return nullptr;
  }
  drop_buffer();
  const auto share = static_cast<std::size_t>(share_of_eden_ * static_cast<float>(eden.capacity()));
  const std::size_t desired =
      std::max<std::size_t>(round_down(share / kRefillsPerCollection, kObjectAlignment), kSmallestTlab);
  const std::size_t taken = std::min(eden.free(), desired + size);
  if (taken < size + kFillerReserve) return nullptr;
  start_ = top_ = eden.allocate(taken);
  end_ = top_ + taken - kFillerReserve;
  waste_limit_ = desired / kRefillWasteFraction;
  return allocate(size);
}

}  // namespace nmt::heap
