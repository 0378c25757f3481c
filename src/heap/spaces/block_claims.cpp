#include "heap/spaces/block_claims.h"

#include <algorithm>

#include "base/sizes.h"

namespace nmt::heap {
namespace {

constexpr std::size_t kLargestBatch = 1024;
constexpr std::size_t kBatchesPerCollection = 4;

}  // namespace

bool BlockClaims::take(std::size_t size, std::size_t room) {
  const std::size_t unclaimed = excess(room, free_bytes_);
  if (size > kLargestBlock) return size <= unclaimed;
  SizeClass& blocks = classes_[size / kObjectAlignment];
  if (blocks.free == 0) {
    blocks.free = std::min(blocks.batch, unclaimed / size);
    if (blocks.free == 0) return false;
    free_bytes_ += blocks.free * size;
  }
  --blocks.free;
  ++blocks.taken;
  free_bytes_ -= size;
  return true;
}

void BlockClaims::release() {
  for (SizeClass& blocks : classes_) {
    if (blocks.taken == 0) continue;
    const std::size_t wanted = std::clamp(blocks.taken / kBatchesPerCollection, kSmallestBatch, kLargestBatch);
    blocks = {.batch = (blocks.batch + wanted) / 2};
  }
  free_bytes_ = 0;
}

}  // namespace nmt::heap
