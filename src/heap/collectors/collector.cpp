#include "heap/collectors/collector.h"

#include "heap/collectors/cms.h"
#include "heap/collectors/parallel.h"
#include "heap/collectors/serial.h"
#include "heap/phases/compact.h"
#include "heap/phases/dead_wood.h"

namespace nmt::heap {

Collector::Collector(const CollectorContext& context)
    : flags_(context.flags),
      sizes_(context.sizes),
      world_(context.world),
      heap_(context.world.heap),
      host_(context.host),
      tenuring_threshold_(max_tenuring_threshold(flags_)) {}

YoungPart Collector::collect_young(CopyStyle style) {
  host_.prepare_collection(CollectorHost::SoftReferences::keep);
  YoungPart part{.before = host_.occupancy()};
  part.scavenge = scavenge(world_, style, tenuring_threshold_);
  host_.finish_collection(false);
  part.after = host_.occupancy();
  part.tenuring_threshold = tenuring_threshold_;
  return part;
}

FullPart Collector::collect_all(const Request& request, const SlideRules& rules, Workers& workers) {
  using enum CollectorHost::SoftReferences;
  host_.prepare_collection(request.last_resort ? clear_all : clear_stale);
  FullPart part{.before = host_.occupancy(), .reason = request.reason};
  mark_and_compact({heap_, world_.roots, workers}, rules);
  ++full_collections_;
  host_.finish_collection(true);
  part.after = host_.occupancy();
  return part;
}

SlideRules Collector::lazy_slide(bool must_compact) {
  if (must_compact || (full_collections_ + 1) % 4 == 0) return {};
  return {[this](const Extents& live, std::size_t) { return past_small_holes(heap_.old().space, live); }};
}

unsigned max_tenuring_threshold(const JvmFlags& flags) {
  const bool has_cms_default = flags.collector() == CollectorKind::cms && !flags.survivor_ratio;
  return static_cast<unsigned>(flags.max_tenuring_threshold.value_or(has_cms_default ? 6 : MarkWord::kMaxAge));
}

HeapPlan plan_heap(const JvmFlags& flags, const HeapSizes& sizes, std::size_t perm) {
  HeapPlan plan{sizes.maximum, perm, flags.is_parallel() ? space_alignment(flags) : kPage, sizes.compressed_oops};
  // A smaller young generation can have a larger eden, as its survivor spaces round down.
  if (sizes.initial.young() != sizes.maximum.young()) plan.limits.eden += 2 * space_alignment(flags);
  if (AdaptiveSizing::moves_survivors(flags, sizes)) {
    plan.limits.eden = sizes.maximum.young();
    plan.limits.survivor = AdaptiveSizing::largest_survivor(flags, sizes);
  }
  return plan;
}

std::unique_ptr<Collector> make_collector(const CollectorContext& context) {
  if (context.flags.is_parallel()) return std::make_unique<ParallelCollector>(context);
  if (context.flags.collector() == CollectorKind::cms) return std::make_unique<CmsCollector>(context);
  return std::make_unique<SerialCollector>(context);
}

}  // namespace nmt::heap
