#include "track/embedded.h"

#include "track/allocator.h"
#include "track/history.h"
#include "track/mappings.h"

namespace nmt::track {
namespace {

constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

}  // namespace

void start_embedded(std::string_view options) noexcept { start(options); }

void set_ceiling(record::Category category, record::Ceiling ceiling, bool silent) noexcept {
  const Visit visit;
  silence_refusals(category, silent);
  shared::store(account_of(category).ceiling, ceiling);
  shared::add(header().control_epoch, 1);
}

std::size_t held_bytes(record::Category category) noexcept {
  const Visit visit;
  std::size_t held = 0;
  for_each_holder(
      [&](const record::Site& site, std::uint64_t bytes) { held += site.category == category ? bytes : 0; });
  return held;
}

void* allocate_in(record::Category category, std::size_t size, std::size_t alignment) noexcept {
  const Scope scope{category};
  return allocate(NMT_CALLER, Request{size, alignment});
}

std::optional<void*> allocate_or_put_off(record::Category category, std::size_t size) noexcept {
  const Scope scope{category};
  put_off_next_refusal(category, true);
  void* const block = allocate(NMT_CALLER, Request{size, alignof(std::max_align_t)});
  const bool was_put_off = !put_off_next_refusal(category, false);
  return was_put_off ? std::nullopt : std::optional{block};
}

void release_block(void* block) noexcept {
  release(block);
  asm volatile("");  // no tail call
}

void* reserve(record::Category category, std::size_t size) noexcept {
  const Scope scope{category};
  const long start = map(NMT_CALLER, {nullptr, size, PROT_NONE, kAnonymous});
  return sys::failed(start) ? nullptr : reinterpret_cast<void*>(start);
}

bool commit(void* start, std::size_t size) noexcept {
  return protect(NMT_CALLER, start, size, PROT_READ | PROT_WRITE) == 0;
}

void uncommit(void* start, std::size_t size) noexcept {
  protect(NMT_CALLER, start, size, PROT_NONE);
  sys::call(SYS_madvise, start, size, MADV_DONTNEED);
}

void unreserve(void* start, std::size_t size) noexcept { unmap(start, size); }

}  // namespace nmt::track
