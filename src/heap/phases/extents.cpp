#include "heap/phases/extents.h"

namespace nmt::heap {

Extents live_extents(const ObjectModel& model, const LiveMap& live, const Space& space) {
  constexpr std::size_t kLongExtent = 128 * kKiB;
  Extents extents;
  live.for_each(space, [&](Object* object) {
    std::byte* const start = address_of(object);
    if (extents.empty() || extents.back().end() != start || extents.back().size >= kLongExtent) {
      extents.push_back({start, 0, false, start});
    }
    const Layout& layout = model.klass_of(object).layout;
    extents.back().size += model.size_of(object, layout);
    extents.back().has_references |= layout.has_references;
  });
  return extents;
}

std::size_t total_size(const Extents& extents) {
  std::size_t total = 0;
  for (const Extent& extent : extents) total += extent.size;
  return total;
}

}  // namespace nmt::heap
