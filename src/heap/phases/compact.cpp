#include "heap/phases/compact.h"

#include <span>

#include "heap/phases/mark.h"

namespace nmt::heap {
namespace {

constexpr std::size_t kMovedPerTask = 128 * kKiB;

// The longest start of `extents` in which none lands on another, so that they can move in any order.
std::span<const Extent> independent_moves(std::span<const Extent> extents) {
  const std::byte* const first = extents.front().start;
  std::size_t count = 1;
  for (; count < extents.size(); ++count) {
    const Extent& next = extents[count];
    const bool lands_on_others = next.destination < next.start && next.destination + next.size > first;
    if (lands_on_others || next.start < extents[count - 1].start) break;
  }
  return extents.first(count);
}

void move_in_order(const ObjectModel& model, std::span<const Extent> extents) {
  for (const Extent& extent : extents) {
    if (extent.destination == extent.start) continue;
    for (std::size_t done = 0, size = 0; done < extent.size; done += size) {
      const Object* const object = object_at(extent.start + done);
      const Layout& layout = model.klass_of(object).layout;
      size = model.size_of(object, layout);
      ObjectModel::move(object, object->mark, layout, size, extent.destination + done);
    }
  }
}

void move_in_parallel(const World& world, std::span<const Extent> extents) {
  std::size_t bytes = 0;
  for (const Extent& extent : extents) bytes += extent.destination != extent.start ? extent.size : 0;
  const std::size_t tasks = std::min(bytes / kMovedPerTask + 1, extents.size());
  world.workers.run(tasks, [&](std::size_t task) {
    move_in_order(world.heap.model(),
                  extents.first((task + 1) * extents.size() / tasks).subspan(task * extents.size() / tasks));
  });
}

// HotSpot rebuilds mark words after a full collection, so what stays young starts to age afresh.
void reset_ages(Heap& heap, const LiveMap& live) {
  for (const Space* space : {&heap.from(), &heap.to()}) {
    live.for_each(*space, [](Object* object) { object->mark = object->mark.with_age(0); });
  }
}

}  // namespace

void move_objects(const World& world, const CompactionPlan& plan) {
  std::span<const Extent> left = plan.extents;
  if (world.workers.count() == 1) move_in_order(world.heap.model(), std::exchange(left, {}));
  while (!left.empty()) {
    const auto wave = independent_moves(left);
    move_in_parallel(world, wave);
    left = left.subspan(wave.size());
  }
  Heap& heap = world.heap;
  for (std::size_t index = 0; index < Heap::kSpaces; ++index) heap.space(index).set_top(plan.tops[index]);
  heap.old().holes.clear();
  if (heap.from().empty() && !heap.to().empty()) heap.swap_survivors();
}

void mark_and_compact(const World& world, const SlideRules& rules) {
  LiveMap live = mark_from_roots(world);
  clear_weak_roots(world.roots, [&](const Object* object) { return !live.is_marked(object); });
  reset_ages(world.heap, live);
  const CompactionPlan plan = plan_compaction(world.heap, live, rules);
  adjust_references(world, plan);
  move_objects(world, plan);
}

}  // namespace nmt::heap
