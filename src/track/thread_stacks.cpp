#include "track/thread_stacks.h"

#include <utility>

#include "base/residence.h"
#include "base/sizes.h"
#include "base/tables.h"
#include "track/accounts.h"
#include "track/gate.h"
#include "track/history.h"
#include "track/origin.h"
#include "track/regions.h"

namespace nmt::track {
namespace {

using record::Category;
using record::Region;
using regions::Range;

// A stack's serial number lives in the upper half of its region's flags.
constexpr int kSerialShift = 16;

std::int64_t g_reserved_for_stacks = 0;
std::uint32_t g_last_serial = 0;

// Shared by the creator and the new thread. Either may come first, so both try to list the stack, and the second frees
// this.
struct Birth {
  void* (*routine)(void*);
  void* argument;
  record::SiteId site;  // none when the host brought its own stack, which is counted where it came from
  std::size_t size;
  std::uintptr_t own_stack_end;
  bool is_detached;
  bool is_listed;
};

// libc keeps its record of a thread, which the handle points to, in the last page of the stack.
Range stack_of(pthread_t handle, std::size_t size) noexcept {
  const std::uintptr_t end = round_up(handle + 1, sys::page_size());
  return {end - size, end};
}

Region* region_of(pthread_t handle) noexcept {
  Region* const region = regions::first_in({handle, handle + 1});
  return region != nullptr && regions::is_thread_stack(*region) ? region : nullptr;
}

void measure(ThreadState& thread, Region& stack) noexcept {
  std::uint64_t resident = 0;
  if (!for_each_resident_run(stack.start, stack.end, [&](std::uintptr_t, std::size_t size) { resident += size; }))
    return;
  // A stack's growth cannot be refused. Where a ceiling has no room for it, it is counted once there is.
  const auto growth = static_cast<std::int64_t>(resident - stack.committed);
  if (growth <= 0 || ask_if_room(thread, {Category::thread, growth, growth}))
    regions::set_committed(thread, stack, resident);
}

void drop(ThreadState& thread, const Region& stack) noexcept {
  const Range range{stack.start, stack.end};
  shared::add(g_reserved_for_stacks, -range.size());
  regions::remove(thread, range);
}

// The handle is read only by the first to arrive. By the time of the second, the host may have freed its memory.
void arrive(Birth& birth, const pthread_t* handle_place, ThreadState& thread) noexcept {
  const Exclusive exclusive{regions::g_lock};
  if (std::exchange(birth.is_listed, true)) return tables::release(&birth, sizeof birth);
  if (birth.site == record::SiteId::none) return;
  const pthread_t handle = *handle_place;
  // A join may have given this stack up an instant ago, and not have told us yet.
  if (const Region* const previous = region_of(handle)) drop(thread, *previous);
  const Range range = stack_of(handle, birth.size);
  regions::add(thread, range, birth.site,
               ++g_last_serial << kSerialShift | (birth.is_detached ? Region::kDetached : 0U), false);
  if (Region* const stack = region_of(handle)) {
    const auto first_pages = static_cast<std::int64_t>(2 * sys::page_size());
    if (ask_if_room(thread, {Category::thread, first_pages, first_pages}))
      regions::set_committed(thread, *stack, first_pages);
  }
}

[[gnu::noinline]] void begin_thread(Birth& birth) noexcept {
  const Range range = birth.own_stack_end != 0 ? Range{birth.own_stack_end - birth.size, birth.own_stack_end}
                                               : stack_of(pthread_self(), birth.size);
  t_own_stack = {range.start, range.end};
  watch_thread_end();
  const Visit visit;
  const pthread_t self = pthread_self();
  arrive(birth, &self, visit.thread());
}

// Ends in a jump, so the host's stacks have no frame of ours.
void* run_thread(void* argument) {
  const Birth birth = *static_cast<Birth*>(argument);
  begin_thread(*static_cast<Birth*>(argument));
  return birth.routine(birth.argument);
}

void read_attributes(const pthread_attr_t* given, Birth& birth) noexcept {
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  const pthread_attr_t* const attributes = given != nullptr ? given : &defaults;
  int detach_state = 0;
  void* start = nullptr;
  std::size_t given_size = 0;
  pthread_attr_getdetachstate(attributes, &detach_state);
  pthread_attr_getstack(attributes, &start, &given_size);
  pthread_attr_getstacksize(attributes, &birth.size);
  birth.is_detached = detach_state == PTHREAD_CREATE_DETACHED;
  birth.own_stack_end = reinterpret_cast<std::uintptr_t>(start) + given_size;
  if (birth.own_stack_end == 0) birth.size = round_up(birth.size, sys::page_size());
}

// Our thread-local data comes out of every stack, and our malloc goes deeper than glibc's. A small stack feels that.
const pthread_attr_t* with_room_for_us(const pthread_attr_t* given, pthread_attr_t& enlarged, Birth& birth) noexcept {
  constexpr std::size_t kSmallStack = 32 << 10;
  constexpr std::size_t kOurShare = 8 << 10;
  if (given == nullptr || birth.own_stack_end != 0 || birth.size > kSmallStack) return given;
  enlarged = *given;
  birth.size += kOurShare;
  pthread_attr_setstacksize(&enlarged, birth.size);
  return &enlarged;
}

bool reserve_stack(const stack::Caller& caller, Birth& birth) noexcept {
  const Visit visit;
  ThreadState& thread = visit.thread();
  look_at_clock(thread);
  if (birth.own_stack_end != 0) return true;
  birth.site = site_for(find_origin(thread, caller, record::Source::thread_stack).stack, Category::thread,
                        record::Source::thread_stack);
  const auto size = static_cast<std::int64_t>(birth.size);
  record::Account& account = account_of(Category::thread);
  for (std::int64_t held = shared::load(g_reserved_for_stacks);;) {
    const record::Ceiling ceiling = shared::load(account.ceiling);
    const bool passes = ceiling.is_set() && held + size > static_cast<std::int64_t>(ceiling.bytes);
    if (passes && !pass_ceiling(thread, caller, account, held, size)) return false;
    if (shared::replace(g_reserved_for_stacks, held, held + size)) return true;
  }
}

template <class Act>
void for_each_stack(Act act) noexcept {
  const Exclusive exclusive{regions::g_lock};
  for_each_in_record<Region>([&](Region& region) {
    if (region.site != record::SiteId::none && regions::is_thread_stack(region)) act(region);
  });
}

}  // namespace

int create_thread(stack::Caller caller, CreateThread create, pthread_t* handle, const pthread_attr_t* attributes,
                  void* (*routine)(void*), void* argument) noexcept {
  Birth planned{routine, argument};
  read_attributes(attributes, planned);
  pthread_attr_t enlarged;
  attributes = with_room_for_us(attributes, enlarged, planned);
  if (!reserve_stack(caller, planned)) return EAGAIN;
  Birth* const birth = tables::allocate_array<Birth>(1);
  if (birth != nullptr) *birth = planned;
  const int error = birth != nullptr ? create(handle, attributes, run_thread, birth) : EAGAIN;

  const Visit visit;
  if (error == 0) {
    arrive(*birth, handle, visit.thread());
  } else {
    tables::release(birth, sizeof(Birth));
    if (planned.own_stack_end == 0) shared::add(g_reserved_for_stacks, -static_cast<std::int64_t>(planned.size));
  }
  return error;
}

StackTicket ticket_for(pthread_t handle) noexcept {
  const Visit visit;
  const Exclusive exclusive{regions::g_lock};
  const Region* const stack = region_of(handle);
  return stack != nullptr ? StackTicket{handle, stack->flags >> kSerialShift} : StackTicket{};
}

void note_joined_or_detached(StackTicket ticket) noexcept {
  const Visit visit;
  const Exclusive exclusive{regions::g_lock};
  Region* const stack = region_of(ticket.handle);
  if (stack == nullptr || stack->flags >> kSerialShift != ticket.serial) return;
  stack->flags |= Region::kDetached;
  if ((stack->flags & Region::kEnded) != 0) drop(visit.thread(), *stack);
}

void end_thread_stack(ThreadState& thread) noexcept {
  const Exclusive exclusive{regions::g_lock};
  Region* const stack = region_of(pthread_self());
  if (stack == nullptr) return;
  measure(thread, *stack);
  stack->flags |= Region::kEnded;
  if ((stack->flags & Region::kDetached) != 0) drop(thread, *stack);
}

void measure_thread_stacks(ThreadState& thread) noexcept {
  if (shared::load(g_reserved_for_stacks) != 0) for_each_stack([&](Region& stack) { measure(thread, stack); });
}

void drop_other_stacks_after_fork(ThreadState& thread) noexcept {
  if (g_reserved_for_stacks == 0) return;
  for_each_stack([&](const Region& stack) {
    if (&stack != region_of(pthread_self())) drop(thread, stack);
  });
}

}  // namespace nmt::track
