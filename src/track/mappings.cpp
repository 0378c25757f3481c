#include "track/mappings.h"

#include "track/accounts.h"
#include "track/gate.h"
#include "track/history.h"
#include "track/origin.h"
#include "track/regions.h"
#include "track/runtime.h"

namespace nmt::track {
namespace {

using record::Category;
using record::Region;
using regions::Range;

constexpr int kDontUnmap = 4;  // MREMAP_DONTUNMAP, which older headers lack

// Runs `act` under the lock, once the ceilings have room for what `claim` says it needs. Asking may pause other
// threads, which cannot be done under the lock, so the claim is worked out again afterwards.
template <class MakeClaim, class Act>
long within_ceilings(ThreadState& thread, const stack::Caller& caller, MakeClaim make_claim, Act act) noexcept {
  for (Claim granted{Category::app, 0, 0};;) {
    {
      const Exclusive exclusive{regions::g_lock};
      const Claim claim = make_claim();
      const bool is_granted = claim.category == granted.category && claim.bytes <= granted.bytes;
      if (claim.bytes <= 0 || is_granted || ask_if_room(thread, claim)) {
        const long result = act();
        charge(thread, claim.category, 0);
        return result;
      }
      granted = claim;
    }
    if (ask(thread, caller, granted)) continue;
    return runtime() != nullptr ? -runtime()->error_for_refusal(granted.category) : -ENOMEM;
  }
}

// Takes off a claim what the same call gives up.
void credit(Claim& claim, Range replaced) noexcept {
  regions::for_each_in(replaced, [&](const Region& region) {
    if (region.committed == 0 || regions::is_thread_stack(region)) return;
    claim.total_bytes -= replaced.overlap(region);
    if (regions::site_of(region).category == claim.category) claim.bytes -= replaced.overlap(region);
  });
}

std::uint32_t flags_of(const MapRequest& request) noexcept {
  const std::uint32_t sharing = (request.flags & MAP_SHARED) != 0 ? Region::kShared : 0U;
  if ((request.flags & MAP_ANONYMOUS) != 0) return sharing;
  // Only files that live in memory have seals.
  const bool in_memory = !sys::failed(sys::call(SYS_fcntl, request.file, F_GET_SEALS));
  return sharing | Region::kFile | (in_memory ? Region::kMemoryFile : 0U);
}

long call_mmap(const MapRequest& request) noexcept {
  return sys::call_for_host(SYS_mmap, request.address, request.size, request.protection, request.flags, request.file,
                            request.offset);
}

// The call itself can take long, with MAP_POPULATE, and replaces nothing: so it runs without the lock.
long map_anywhere(ThreadState& thread, const stack::Caller& caller, const MapRequest& request,
                  const Origin& origin) noexcept {
  const std::uint32_t flags = flags_of(request) | origin.region_flags;
  const bool commits = regions::is_commitment(flags, request.protection);
  const std::int64_t bytes = commits ? Range::of(nullptr, request.size).size() : 0;
  if (!ask(thread, caller, {origin.category, bytes, bytes})) return -ENOMEM;
  const long start = call_mmap(request);
  if (!sys::failed(start)) {
    const record::SiteId site = site_for(origin.stack, origin.category, record::Source::mapping);
    const Exclusive exclusive{regions::g_lock};
    regions::add(thread, Range::of(reinterpret_cast<void*>(start), request.size), site, flags, commits);
  }
  charge(thread, origin.category, 0);
  return start;
}

// An overlay is how a reservation is committed and uncommitted, so by default it stays in that category.
long map_over(ThreadState& thread, const stack::Caller& caller, const MapRequest& request,
              const Origin& origin) noexcept {
  const Range range = Range::of(request.address, request.size);
  const std::uint32_t own_flags = flags_of(request);
  std::uint32_t flags = 0;
  Category category{};
  bool is_in_stack = false;
  const auto claim = [&] {
    const Region* const under = regions::first_in(range);
    // Guard pages that a runtime lays over a thread's stack are still that stack.
    is_in_stack = under != nullptr && regions::is_thread_stack(*under) && range.overlap(*under) == range.size();
    const bool inherits = under != nullptr && origin.is_default && !regions::is_thread_stack(*under);
    category = inherits ? regions::site_of(*under).category : origin.category;
    flags = own_flags | (inherits ? under->flags & (Region::kClassSpace | Region::kAlias) : 0);
    const std::int64_t bytes = !is_in_stack && regions::is_commitment(flags, request.protection) ? range.size() : 0;
    Claim needed{category, bytes, bytes};
    credit(needed, range);
    return needed;
  };
  return within_ceilings(thread, caller, claim, [&] {
    const long start = call_mmap(request);
    if (!sys::failed(start) && !is_in_stack) {
      regions::add(thread, range, site_for(origin.stack, category, record::Source::mapping), flags,
                   regions::is_commitment(flags, request.protection));
    }
    return start;
  });
}

// The start of a range, as far as its mappings adjoin and share a category; or up to its first mapping.
Range first_run(Range range) noexcept {
  const Region* const first = regions::first_in(range);
  if (first == nullptr) return range;
  std::uintptr_t end = first->start;
  if (end > range.start) return {range.start, end};
  for (const Region* next = first; next != nullptr && next->start == end; next = regions::first_in({end, range.end})) {
    if (regions::site_of(*next).category != regions::site_of(*first).category) break;
    end = next->end;
  }
  return {range.start, std::min(end, range.end)};
}

Claim commitment_in(Range run, int protection) noexcept {
  Claim needed{Category::app, 0, 0};
  regions::for_each_in(run, [&](const Region& region) {
    if (region.committed != 0 || regions::is_thread_stack(region) || !regions::is_commitment(region.flags, protection))
      return;
    needed.category = regions::site_of(region).category;
    needed.total_bytes = needed.bytes += run.overlap(region);
  });
  return needed;
}

}  // namespace

long map(stack::Caller caller, const MapRequest& request) noexcept {
  const Visit visit;
  ThreadState& thread = visit.thread();
  look_at_clock(thread);
  Origin origin = find_origin(thread, caller, record::Source::mapping);
  if (runtime() != nullptr) runtime()->place_mapping(thread, request, origin);
  const long start = (request.flags & MAP_FIXED) != 0 ? map_over(thread, caller, request, origin)
                                                      : map_anywhere(thread, caller, request, origin);
  if (runtime() != nullptr && !sys::failed(start)) runtime()->on_mapped(request, start);
  return start;
}

long unmap(void* start, std::size_t size) noexcept {
  const Visit visit;
  const Exclusive exclusive{regions::g_lock};
  const long result = sys::call_for_host(SYS_munmap, start, size);
  if (result == 0) regions::remove(visit.thread(), Range::of(start, size));
  return result;
}

long remap(stack::Caller caller, void* start, std::size_t old_size, std::size_t new_size, int flags,
           void* target) noexcept {
  const Visit visit;
  ThreadState& thread = visit.thread();
  look_at_clock(thread);
  const Origin origin = find_origin(thread, caller, record::Source::mapping);
  const Range old_range = Range::of(start, (flags & kDontUnmap) != 0 ? 0 : old_size);
  Region old{};
  Category category = origin.category;
  const auto claim = [&] {
    const Region* const found = regions::first_in(Range::of(start, 1));
    old = found != nullptr ? *found : Region{};
    if (found != nullptr && origin.is_default) category = regions::site_of(old).category;
    const std::int64_t bytes = old.committed != 0 ? Range::of(nullptr, new_size).size() : 0;
    Claim needed{category, bytes, bytes};
    credit(needed, old_range);
    if ((flags & MREMAP_FIXED) != 0) credit(needed, Range::of(target, new_size));
    return needed;
  };
  return within_ceilings(thread, caller, claim, [&] {
    const long moved = sys::call_for_host(SYS_mremap, start, old_size, new_size, flags, target);
    if (sys::failed(moved)) return moved;
    const Range new_range = Range::of(reinterpret_cast<void*>(moved), new_size);
    regions::remove(thread, old_range);
    regions::remove(thread, new_range);
    if (old.site != record::SiteId::none) {
      regions::add(thread, new_range, site_for(origin.stack, category, record::Source::mapping),
                   old.flags & ~Region::kContinuation, old.committed != 0);
    }
    return moved;
  });
}

long protect(stack::Caller caller, void* start, std::size_t size, int protection, int key) noexcept {
  const long call = key == -1 ? SYS_mprotect : SYS_pkey_mprotect;
  const Visit visit;
  ThreadState& thread = visit.thread();
  look_at_clock(thread);
  Range rest = Range::of(start, size);
  if (rest.size() == 0) return sys::call_for_host(call, start, size, protection, key);
  // The kernel too works upwards, and keeps what it has changed before it fails. A run succeeds or fails whole.
  long result = 0;
  for (Range run{}; result == 0 && rest.size() > 0; rest.start = run.end) {
    const auto claim = [&] { return commitment_in(run = first_run(rest), protection); };
    result = within_ceilings(thread, caller, claim, [&] {
      const long changed = sys::call_for_host(call, run.start, run.size(), protection, key);
      if (changed == 0) regions::protect(thread, run, protection);
      return changed;
    });
  }
  return result;
}

}  // namespace nmt::track
