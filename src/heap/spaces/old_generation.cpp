#include "heap/spaces/old_generation.h"

#include "heap/units.h"

namespace nmt::heap {
namespace {

constexpr std::size_t kMinHeapDeltaBytes = 192 * kKiB;
constexpr std::size_t kBlocksPerBatch = 16;  // OldPLABSize

}  // namespace

OldGeneration::OldGeneration(Space& old_space, std::size_t alignment)
    : space(old_space),
      young_references(old_space.bottom()),
      alignment_(alignment),
      smallest_resize_(round_up(kMinHeapDeltaBytes, alignment)) {}

std::byte* OldGeneration::expand_and_allocate(std::size_t size) {
  expand(std::max(size, smallest_resize_));
  return allocate(size);
}

std::byte* OldGeneration::allocate_from_batch(std::size_t size) {
  const bool needs_batch = FreeList::is_small(size) && !holes.has_exactly(size);
  std::byte* const batch = needs_batch ? allocate(kBlocksPerBatch * size) : nullptr;
  if (batch == nullptr) return allocate_or_expand(size);
  for (std::size_t block = kBlocksPerBatch - 1; block != 0; --block) holes.add(batch + block * size, size);
  return batch;
}

void OldGeneration::expand(std::size_t bytes) { space.resize(capacity() + round_up(bytes, alignment_)); }

void OldGeneration::shrink(std::size_t bytes) { space.resize(capacity() - round_down(bytes, alignment_)); }

}  // namespace nmt::heap
