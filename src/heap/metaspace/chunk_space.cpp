#include "heap/metaspace/chunk_space.h"

#include <algorithm>
#include <ranges>

#include "heap/units.h"

namespace nmt::heap {
namespace {

constexpr std::size_t kMediumChunksPerCommit = 4;

}  // namespace

ChunkSpace::ChunkSpace(const Plan& plan) : plan_(plan) {
  regions_.push_back({{Category::metaspace, plan.first_region}});
}

std::size_t ChunkSpace::free_chunk_bytes() const {
  std::size_t bytes = 0;
  for (std::size_t kind = 0; kind < free_.size(); ++kind) bytes += free_[kind].size() * plan_.chunk_sizes[kind];
  return bytes;
}

bool ChunkSpace::is_exhausted(std::size_t size) const {
  const Region& last = regions_.back();
  return plan_.later_regions == 0 && last.carved + size > last.memory.size();
}

GcVector<ChunkSpace::Chunk>* ChunkSpace::free_list_for(std::size_t size) {
  const auto* const kind = std::ranges::find(plan_.chunk_sizes, size);
  return kind == plan_.chunk_sizes.end() ? nullptr : &free_[kind - plan_.chunk_sizes.begin()];
}

ChunkSpace::Chunk ChunkSpace::take(std::size_t size, std::size_t may_commit) {
  if (GcVector<Chunk>* const list = free_list_for(size); list != nullptr && !list->empty()) {
    const Chunk chunk = list->back();
    list->pop_back();
    ++chunk.region->chunks_in_use;
    return chunk;
  }
  const Region& last = regions_.back();
  return last.carved + size <= last.committed || commit_for(size, may_commit) ? carve(size) : Chunk{};
}

ChunkSpace::Chunk ChunkSpace::carve(std::size_t size) {
  Region& region = regions_.back();
  ++region.chunks_in_use;
  region.carved += size;
  return {region.memory.begin() + region.carved - size, size, &region};
}

bool ChunkSpace::commit_for(std::size_t size, std::size_t may_commit) {
  const std::size_t least = round_up(size, kPage);
  if (may_commit < least || is_exhausted(size)) return false;
  const std::size_t preferred = round_up(size, kMediumChunksPerCommit * plan_.chunk_sizes.back());
  if (const Region& last = regions_.back(); last.committed + least > last.memory.size() && plan_.later_regions != 0) {
    for (const std::size_t kind : plan_.chunk_sizes | std::views::reverse) {
      while (last.carved + kind <= last.committed) give_back(carve(kind));
    }
    regions_.push_back({{Category::metaspace, std::max(plan_.later_regions, preferred)}});
  }
  Region& region = regions_.back();
  const std::size_t bytes =
      std::min({preferred, round_down(may_commit, kPage), region.memory.size() - region.committed});
  if (!track::commit(region.memory.begin() + region.committed, bytes)) return false;
  region.committed += bytes;
  committed_ += bytes;
  return true;
}

void ChunkSpace::give_back(const Chunk& chunk) {
  --chunk.region->chunks_in_use;
  free_list_for(chunk.size)->push_back(chunk);
}

void ChunkSpace::release_empty_regions() {
  const auto is_released = [this](const Region& region) {
    return region.chunks_in_use == 0 && &region != &regions_.back();
  };
  if (std::ranges::none_of(regions_, is_released)) return;
  for (GcVector<Chunk>& list : free_)
    std::erase_if(list, [&](const Chunk& chunk) { return is_released(*chunk.region); });
  regions_.remove_if([&](const Region& region) {
    if (is_released(region)) committed_ -= region.committed;
    return is_released(region);
  });
}

}  // namespace nmt::heap
