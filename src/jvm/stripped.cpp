#include "jvm/stripped.h"

#include <algorithm>

#include "jvm/code_cache.h"
#include "track/arena.h"
#include "track/regions.h"

namespace nmt::jvm {
namespace {

using record::Category;
using record::Region;
namespace regions = track::regions;

// From the first guess until the first class is loaded, when everything has been placed.
bool g_is_placing = false;
FixedList<stack::Bounds, 256> g_reservations;  // under the regions' lock

// The VM trims a reservation to align it, so the newest is the one that still has the address.
stack::Bounds reservation_holding(Address address) noexcept {
  stack::Bounds found{};
  for (const stack::Bounds& reserved : g_reservations) {
    if (reserved.contains(address)) found = reserved;
  }
  return found;
}

// Only what was guessed is moved: not the class-data archive, nor what a user's rule has placed.
void move(track::ThreadState& thread, stack::Bounds range, Purpose purpose) noexcept {
  regions::for_each_in({range.low, range.high}, [&](const Region& region) {
    const record::Site& site = regions::site_of(region);
    const bool was_guessed = site.category == Category::gc || site.category == Category::internal;
    if (!was_guessed || (region.flags & Region::kFile) != 0) return;
    const regions::Range part{std::max(range.low, region.start), std::min(range.high, region.end)};
    regions::add(thread, part, track::site_for(site.stack, purpose.category, record::Source::mapping),
                 region.flags | purpose.region_flags, region.committed != 0);
  });
}

// Object's class lies in the class space, or in the archive at its start. Its constants lie in the first piece of the
// rest of metaspace, which Java 8 reserves before it has any class loader.
void place_metaspace(track::ThreadState& thread, Address object_klass) noexcept {
  const bool has_class_space = is_on(g_layout.flags.use_compressed_class_pointers);
  move(thread, reservation_holding(object_klass), {Category::metaspace, has_class_space ? Region::kClassSpace : 0U});
  move(thread, reservation_holding(read(object_klass + g_layout.klass.constants)), {Category::metaspace});
}

}  // namespace

// The VM sets up the code cache, then the heap with the collector's tables, then metaspace.
Purpose guess_purpose() noexcept {
  if (read(g_layout.statics.first_loader_data) != 0) return {Category::metaspace};
  if (!shared::exchange(g_is_placing, true)) {
    track::add_blind_spot(
        "libjvm.so has no symbols, so the JVM's mappings were told apart by their addresses and their order: heap and "
        "code are exact, but whatever the VM reserves after its start, such as Flight Recorder's buffers or a larger "
        "mark stack, counts as metaspace");
  }
  return {read(g_layout.statics.call_stub_return_address) != 0 ? Category::gc : Category::internal};
}

void note_reservation(stack::Bounds reserved) noexcept {
  if (!shared::load(g_is_placing)) return;
  const Exclusive exclusive{regions::g_lock};
  g_reservations.push(reserved);
}

void reclassify_reservations(track::ThreadState& thread) noexcept {
  if (!shared::load(g_is_placing)) return;
  const Exclusive exclusive{regions::g_lock};
  for (const CodeHeap& heap : code_heaps()) {
    move(thread, heap.reserved, {Category::code});
    move(thread, heap.segment_map, {Category::code});
  }
  if (!is_on(g_layout.flags.use_zgc)) move(thread, java_heap(), {Category::heap});
  if (const Address object_klass = read(g_layout.statics.object_klass)) {
    place_metaspace(thread, object_klass);
    shared::store(g_is_placing, false);
  }
}

}  // namespace nmt::jvm
