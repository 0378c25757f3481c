#pragma once

#include <optional>

#include "heap/collectors/adaptive_sizing.h"
#include "heap/collectors/collector.h"

namespace nmt::heap {

// Workers copy the young generation, and in Parallel Old they compact too.
class ParallelCollector final : public Collector {
 public:
  explicit ParallelCollector(const CollectorContext& context);

  std::byte* allocate(std::size_t size) override;
  void collect(const Request& request) override;

 private:
  bool belongs_in_eden(std::size_t size) { return size < heap_.eden().capacity() / 2; }
  std::byte* allocate_in_old(std::size_t size);
  std::byte* allocate_without_collecting(std::size_t size);
  std::byte* allocate_after_collecting(std::size_t size);

  // Why a full collection must follow, if one must.
  std::string try_young(Cause cause);
  void collect_fully(const Request& request);
  SlideRules regional_slide(bool must_compact);

  PaddedAverage promoted_{10};
  PaddedAverage pretenured_{10};
  std::optional<AdaptiveSizing> adaptive_;
  bool promotion_failed_ = false;
  std::size_t last_maximum_compaction_ = 0;
  unsigned detours_left_ = 0;  // once even a full collection leaves eden full, this many objects go to old instead
};

}  // namespace nmt::heap
