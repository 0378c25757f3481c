#include "heap/spaces/old_generation.h"

#include "heap/units.h"

namespace nmt::heap {
namespace {

constexpr std::size_t kMinHeapDeltaBytes = 192 * kKiB;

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

void OldGeneration::expand(std::size_t bytes) { space.resize(capacity() + round_up(bytes, alignment_)); }

void OldGeneration::shrink(std::size_t bytes) { space.resize(capacity() - round_down(bytes, alignment_)); }

}  // namespace nmt::heap
