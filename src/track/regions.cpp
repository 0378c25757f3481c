#include "track/regions.h"

#include <cstdlib>
#include <map>
#include <utility>

#include "base/sizes.h"
#include "base/tables.h"
#include "track/accounts.h"
#include "track/ledger.h"

namespace nmt::track::regions {
namespace {

using record::Region;

// std::map cannot be told that there is no memory, so the next node is always fetched before it asks.
constexpr std::size_t kIndexNodeSize = 64;
void* g_next_node = nullptr;

template <class T>
struct NodeAllocator {
  using value_type = T;
  NodeAllocator() = default;
  template <class Other>
  explicit NodeAllocator(const NodeAllocator<Other>& /*other*/) noexcept {}

  T* allocate(std::size_t /*count*/) noexcept {
    static_assert(sizeof(T) <= kIndexNodeSize);
    return static_cast<T*>(std::exchange(g_next_node, nullptr));
  }
  void deallocate(T* node, std::size_t /*count*/) noexcept { tables::release(node, kIndexNodeSize); }
};

using Index = std::map<std::uintptr_t, Region*, std::less<>, NodeAllocator<std::pair<const std::uintptr_t, Region*>>>;

// By start. Made at first use and never destroyed: the host maps memory before constructors and after destructors.
Index& index() noexcept {
  alignas(Index) static std::byte storage[sizeof(Index)];
  static Index* made = nullptr;
  if (made == nullptr) made = new (storage) Index;
  return *made;
}

Region* g_first_unused = nullptr;  // chained through `start`

// Null when there is no memory at all.
Region* insert(const Region& region) noexcept {
  if (g_next_node == nullptr) g_next_node = tables::allocate(kIndexNodeSize);
  if (g_next_node == nullptr) return nullptr;
  Region* entry = g_first_unused;
  if (entry != nullptr) {
    g_first_unused = reinterpret_cast<Region*>(entry->start);
  } else if (const auto in_record = make<Region>(arena::Need::essential)) {
    entry = &at(in_record);
  } else {
    shared::add(header().losses.regions, 1);
    entry = tables::allocate_array<Region>(1);
    if (entry == nullptr) return nullptr;
  }
  *entry = {region.start, region.end, region.committed, region.flags};
  shared::store(entry->site, region.site);
  index().emplace(region.start, entry);
  return entry;
}

void erase(Region& region) noexcept {
  index().erase(region.start);
  shared::store(region.site, record::SiteId::none);
  region.start = reinterpret_cast<std::uintptr_t>(std::exchange(g_first_unused, &region));
}

Region* region_at(std::uintptr_t address) noexcept { return first_in({address, address + 1}); }

void split_at(std::uintptr_t address) noexcept {
  Region* const lower = region_at(address);
  if (lower == nullptr || lower->start == address) return;
  const Region whole = *lower;
  const std::uint64_t upper_committed = std::min(whole.committed, whole.end - address);
  // Shrunk first: a reader may miss a piece for a moment, but never sees two regions overlap.
  lower->end = address;
  lower->committed -= upper_committed;
  if (insert({address, whole.end, upper_committed, whole.flags | Region::kContinuation, whole.site}) == nullptr) {
    *lower = whole;
  }
}

// Undoes a split whose halves have become alike again.
void join_at(std::uintptr_t address) noexcept {
  Region* const upper = region_at(address);
  Region* const lower =
      upper != nullptr && (upper->flags & Region::kContinuation) != 0 ? region_at(address - 1) : nullptr;
  if (lower == nullptr || lower == upper || is_thread_stack(*upper) ||
      (lower->committed == 0) != (upper->committed == 0))
    return;
  const Region joined = *upper;
  erase(*upper);
  lower->end = joined.end;
  lower->committed += joined.committed;
}

}  // namespace

Range Range::of(const void* start, std::size_t size) noexcept {
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  constexpr std::uintptr_t kPastEverything = std::uintptr_t{1} << 57;
  if (address >= kPastEverything || size >= kPastEverything) return {address, address};
  return {address, address + round_up(size, sys::page_size())};
}

Region* first_in(Range range) noexcept {
  if (range.start >= range.end) return nullptr;
  auto next = index().upper_bound(range.start);
  if (next != index().begin() && std::prev(next)->second->end > range.start) --next;
  return next != index().end() && next->first < range.end ? next->second : nullptr;
}

const record::Site& site_of(const Region& region) noexcept { return at(region.site); }
bool is_thread_stack(const Region& region) noexcept { return site_of(region).source == record::Source::thread_stack; }

void set_committed(ThreadState& thread, Region& region, std::uint64_t bytes) noexcept {
  const auto growth = static_cast<std::int64_t>(bytes - region.committed);
  if (growth == 0) return;
  record::Site& site = at(region.site);
  if (growth < 0) before_release(thread, site.category, -growth);
  add_to(growth > 0 ? site.totals.allocated : site.totals.freed, 0, std::abs(growth));
  region.committed = bytes;
  charge(thread, site.category, growth);
}

void add(ThreadState& thread, Range range, record::SiteId site, std::uint32_t flags, bool committed) noexcept {
  remove(thread, range);
  Region* const region = insert({range.start, range.end, 0, flags, site});
  if (region == nullptr) return;
  add_to(at(site).totals.allocated, 1, 0);
  if (committed) set_committed(thread, *region, range.size());
}

void remove(ThreadState& thread, Range range) noexcept {
  if (first_in(range) == nullptr) return;
  split_at(range.start);
  split_at(range.end);
  for_each_in(range, [&](Region& region) {
    set_committed(thread, region, 0);
    erase(region);
  });
  if (Region* const above = region_at(range.end)) above->flags &= ~Region::kContinuation;
}

bool is_commitment(std::uint32_t flags, int protection) noexcept {
  if ((flags & Region::kAlias) != 0 || (protection & (PROT_READ | PROT_WRITE | PROT_EXEC)) == 0) return false;
  if ((flags & Region::kFile) == 0) return true;
  return (protection & PROT_WRITE) != 0 && ((flags & Region::kShared) == 0 || (flags & Region::kMemoryFile) != 0);
}

void protect(ThreadState& thread, Range range, int protection) noexcept {
  for_each_in(range, [&](const Region& whole) {
    const bool commits = is_commitment(whole.flags, protection);
    if (is_thread_stack(whole) || commits == (whole.committed != 0)) return;
    const Range part{std::max(range.start, whole.start), std::min(range.end, whole.end)};
    split_at(part.start);
    split_at(part.end);
    Region& piece = *region_at(part.start);
    set_committed(thread, piece, commits ? piece.end - piece.start : 0);
    join_at(part.end);
    join_at(part.start);
  });
}

}  // namespace nmt::track::regions
