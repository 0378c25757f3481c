#pragma once

#include <array>
#include <list>

#include "heap/memory/tracked.h"

namespace nmt::heap {

// One of metaspace's two halves, class space or data: regions of address space that are cut into chunks.
class ChunkSpace {
 public:
  struct Region {
    Reservation memory;
    std::size_t carved = 0;
    std::size_t committed = 0;
    std::size_t chunks_in_use = 0;
  };
  struct Chunk {
    std::byte* start = nullptr;
    std::size_t size = 0;
    Region* region = nullptr;
  };
  struct Plan {
    std::array<std::size_t, 3> chunk_sizes;  // tiny, small, medium
    std::size_t first_region;
    std::size_t later_regions;  // 0 if there may be none
  };

  explicit ChunkSpace(const Plan& plan);

  const Plan& plan() const { return plan_; }
  const std::byte* base() const { return regions_.front().memory.begin(); }
  std::size_t committed() const { return committed_; }
  std::size_t free_chunk_bytes() const;
  // No region is left for a chunk of this size.
  bool is_exhausted(std::size_t size) const;

  // An empty chunk if that needs more than `may_commit` new bytes, or a ceiling refuses them. A free chunk serves only
  // its own size.
  Chunk take(std::size_t size, std::size_t may_commit);
  void give_back(const Chunk& chunk);
  void release_empty_regions();

 private:
  bool commit_for(std::size_t size, std::size_t may_commit);
  Chunk carve(std::size_t size);
  GcVector<Chunk>* free_list_for(std::size_t size);

  Plan plan_;
  std::list<Region, GcAllocator<Region>> regions_;
  std::array<GcVector<Chunk>, 3> free_;
  std::size_t committed_ = 0;
};

}  // namespace nmt::heap
