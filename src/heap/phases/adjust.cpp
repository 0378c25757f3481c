#include <algorithm>

#include "heap/phases/compact.h"

namespace nmt::heap {
namespace {

constexpr std::size_t kAdjustsPerTask = 8192;

// From an object's address to its new one. An index by page narrows the search to a few extents, so no forwarding
// pointer has to displace a mark word.
class Forwarding {
 public:
  Forwarding(Heap& heap, const Extents& extents) : heap_(heap), extents_(extents) {
    for (std::size_t index = 0; index < extents.size(); ++index) {
      const Page last = page_of(extents[index].end() - 1);
      auto& firsts = first_extents_[last.space];
      if (firsts.size() <= last.number) firsts.resize(last.number + 1, static_cast<std::uint32_t>(index));
    }
  }

  Object* operator()(Object* object) const {
    if (object == nullptr) return nullptr;
    const Page page = page_of(address_of(object));
    const Extent* extent = &extents_[first_extents_[page.space][page.number]];
    while (extent->end() <= address_of(object)) ++extent;
    return object_at(extent->destination + (address_of(object) - extent->start));
  }

 private:
  static constexpr std::size_t kIndexedPage = kKiB;
  struct Page {
    std::size_t space;
    std::size_t number;
  };

  Page page_of(const std::byte* address) const {
    const std::size_t space = heap_.index_of(address);
    return {space, static_cast<std::size_t>(address - heap_.space(space).bottom()) / kIndexedPage};
  }

  Heap& heap_;
  const Extents& extents_;
  std::array<GcVector<std::uint32_t>, Heap::kSpaces> first_extents_;
};

void adjust_roots(const World& world, std::span<Object*> entries, const Forwarding& forward) {
  world.workers.run((entries.size() + kAdjustsPerTask - 1) / kAdjustsPerTask, [&](std::size_t task) {
    const std::size_t end = std::min((task + 1) * kAdjustsPerTask, entries.size());
    for (std::size_t index = task * kAdjustsPerTask; index < end; ++index) entries[index] = forward(entries[index]);
  });
}

// Adds the slots that will lead from old to young, at their new addresses.
void adjust_extent(Heap& heap, const Extent& extent, const Forwarding& forward, GcVector<Slot>& remembered) {
  const ObjectModel model = heap.model();
  const bool lands_in_old = heap.is_old(extent.destination);
  for_each_object(model, extent, [&](Object* object) {
    model.for_each_slot(object, model.klass_of(object).layout, [&](Slot slot) {
      Object* const target = forward(model.load(slot));
      model.store(slot, target);
      if (lands_in_old && heap.is_young(target))
        remembered.push_back({extent.destination + (slot.address - extent.start)});
    });
  });
}

}  // namespace

void adjust_references(const World& world, const CompactionPlan& plan) {
  const Forwarding forward{world.heap, plan.extents};
  adjust_roots(world, world.roots.frames.words(), forward);
  for (RootTable* table : world.roots.tables()) {
    adjust_roots(world, table->entries(), forward);
    table->clean(world.heap.old().space.bottom());
  }

  const Extents& extents = plan.extents;
  const std::size_t holders = std::ranges::count(extents, true, &Extent::has_references);
  GcVector<GcVector<Slot>> remembered(std::min(holders, 8 * world.workers.count()));
  world.workers.run(remembered.size(), [&](std::size_t task) {
    const std::size_t end = (task + 1) * extents.size() / remembered.size();
    for (std::size_t index = task * extents.size() / remembered.size(); index < end; ++index) {
      if (extents[index].has_references) adjust_extent(world.heap, extents[index], forward, remembered[task]);
    }
  });
  CardTable& cards = world.heap.old().young_references;
  cards.clear();
  for (const GcVector<Slot>& slots : remembered) {
    for (const Slot slot : slots) cards.record(slot);
  }
}

}  // namespace nmt::heap
