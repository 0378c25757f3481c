#include "track/arena.h"

#include <sys/resource.h>

#include <cstring>
#include <utility>

#include "base/sizes.h"

namespace nmt::track {
namespace arena {
namespace {

using record::Chunk;

struct Growth {
  Lock lock;
  std::size_t reserved = 0;
  std::size_t backed = 0;  // the rest is PROT_NONE, or mlockall would make all of it resident
  bool is_file = false;
  std::span<std::byte> spare;                 // for a Copy: untouched, and at least as long as what is backed
  std::int64_t retry_ms = 0;                  // after a full disk
  std::array<record::Ref<Chunk>, 32> open{};  // by kind
};
constinit Growth g_growth;

// A write to a page that a full disk cannot back is SIGBUS, so the kernel has to touch each page first.
bool populate(std::byte* start, std::size_t size) noexcept {
  const long result = sys::call(SYS_madvise, start, size, kPopulateWrite);
  if (result != -EINVAL && result != -EPERM) return result == 0;
  // Before Linux 5.14, or where a filter forbids that advice, any call that writes will do.
  for (std::byte* page = start; page < start + size; page += sys::page_size()) {
    if (sys::call(SYS_rt_sigprocmask, SIG_BLOCK, 0, page, 8) != 0) return false;
    std::memset(page, 0, 8);
  }
  return true;
}

bool set_aside(std::size_t size) noexcept {
  if (size <= g_growth.spare.size()) return true;
  size = round_up(size + size / 2, 256 << 10);
  std::byte* const larger = sys::map_pages(size);
  if (larger == nullptr) return false;
  const std::span<std::byte> old = std::exchange(g_growth.spare, {larger, size});
  if (!old.empty()) sys::call(SYS_munmap, old.data(), old.size());
  return true;
}

// Under a limit on address space, the record takes a small share of it.
std::size_t share_of_address_space(std::size_t wanted) noexcept {
  return round_up(std::min<std::uint64_t>(wanted, std::max<std::uint64_t>(sys::limit_on(RLIMIT_AS) / 32, 1 << 20)),
                  sys::page_size());
}

void shrink_to(std::size_t size) noexcept {
  if (size >= g_growth.reserved) return;
  shared::store(header().capacity, std::min(header().capacity, static_cast<std::uint32_t>(size)));
  sys::call(SYS_munmap, g_base + size, g_growth.reserved - size);
  g_growth.reserved = size;
}

bool back(std::size_t end) noexcept {
  if (end <= g_growth.backed) return true;
  if (sys::monotonic_ms() < g_growth.retry_ms) return false;
  const std::size_t ahead = std::clamp<std::size_t>(end / 8, 8 << 10, 128 << 10);
  end = std::min<std::size_t>(round_up(end + ahead, sys::page_size()), header().capacity);
  std::byte* const start = g_base + g_growth.backed;
  const std::size_t size = end - g_growth.backed;
  if (sys::call(SYS_mprotect, start, size, PROT_READ | PROT_WRITE) != 0 ||
      (g_growth.is_file && !(set_aside(end) && populate(start, size)))) {
    g_growth.retry_ms = sys::monotonic_ms() + 1000;
    return false;
  }
  g_growth.backed = end;
  return true;
}

std::uint32_t take_from(record::Ref<Chunk> open, std::size_t size) noexcept {
  if (!open) return 0;
  Chunk& chunk = at(open);
  if (shared::load(chunk.taken) + size > chunk.bytes) return 0;
  const std::uint32_t before = shared::add(chunk.taken, static_cast<std::uint32_t>(size));
  return before + size <= chunk.bytes ? open.offset + before : 0;
}

// The size of the next chunk, or zero if there is no room for it.
std::size_t next_chunk_size(std::size_t size, Need need) noexcept {
  const std::size_t used = shared::load(header().used_bytes);
  const std::size_t capacity = shared::load(header().capacity);
  const std::size_t usual = need == Need::optional ? std::clamp<std::size_t>(used / 32, 1 << 10, 64 << 10) : 1 << 10;
  const std::size_t bytes = round_up(sizeof(Chunk) + std::max(size, round_down(usual, size)), sizeof(Chunk));
  return used + bytes <= capacity - (need == Need::optional ? capacity / 8 : 0) ? bytes : 0;
}

bool remap(int flags, int descriptor, std::size_t used) noexcept {
  const std::size_t backed = round_up(used, sys::page_size());
  if (sys::failed(sys::call(SYS_mmap, g_base, g_growth.reserved, PROT_NONE, flags | MAP_FIXED, descriptor, 0)))
    return false;
  g_growth.backed = backed;
  g_growth.is_file = descriptor >= 0;
  return sys::call(SYS_mprotect, g_base, backed, PROT_READ | PROT_WRITE) == 0;
}

}  // namespace

bool start(std::size_t wanted_capacity) noexcept {
  const std::size_t capacity = share_of_address_space(wanted_capacity);
  g_base = sys::map_pages(capacity, PROT_NONE);
  g_growth.reserved = capacity;
  g_growth.backed = round_up(sizeof(record::Header), sys::page_size());
  if (g_base == nullptr || sys::call(SYS_mprotect, g_base, g_growth.backed, PROT_READ | PROT_WRITE) != 0) return false;
  header().capacity = static_cast<std::uint32_t>(capacity);
  header().used_bytes = sizeof(record::Header);
  return true;
}

void fit_address_limit() noexcept {
  const Exclusive exclusive{g_growth.lock};
  shrink_to(std::max(share_of_address_space(g_growth.reserved), 2 * g_growth.backed));
}

bool move_to_file(int descriptor, std::size_t used, std::size_t capacity) noexcept {
  if (!set_aside(used) || !remap(MAP_SHARED, descriptor, used)) return false;
  header().capacity = static_cast<std::uint32_t>(capacity);
  return true;
}

bool is_in_file() noexcept { return g_growth.is_file; }
Lock& growth_lock() noexcept { return g_growth.lock; }

Copy::Copy() noexcept {
  // After a fork without handlers, the parent goes on writing, also past what this process has backed.
  const std::size_t used = shared::load(header().used_bytes);
  const bool fits = set_aside(used) && sys::call(SYS_mprotect, g_base, used, PROT_READ | PROT_WRITE) == 0;
  bytes_ = g_growth.spare.first(fits ? used : std::min(used, g_growth.backed));
  sys::call(SYS_madvise, bytes_.data(), round_up(bytes_.size(), sys::page_size()), kPopulateWrite);
  std::copy_n(g_base, bytes_.size(), bytes_.data());
  reinterpret_cast<record::Header*>(bytes_.data())->used_bytes = static_cast<std::uint32_t>(bytes_.size());
}

Copy::~Copy() {
  if (!bytes_.empty()) sys::call(SYS_madvise, bytes_.data(), round_up(bytes_.size(), sys::page_size()), MADV_DONTNEED);
}

void Copy::replace_record() noexcept {
  if (remap(MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, bytes_.size())) {
    std::ranges::copy(bytes_, g_base);
    return;
  }
  // Past a limit on address space nothing new can be mapped, but what there is can still move.
  const std::size_t size = std::min(g_growth.spare.size(), g_growth.reserved);
  sys::call(SYS_mremap, g_growth.spare.data(), size, size, MREMAP_MAYMOVE | MREMAP_FIXED, g_base);
  g_growth.spare = bytes_ = {};
  g_growth.is_file = false;
  g_growth.backed = size;
  shrink_to(size);
}

std::size_t close() noexcept {
  const Exclusive exclusive{g_growth.lock};
  shared::store(header().capacity, static_cast<std::uint32_t>(g_growth.backed));
  return g_growth.backed;
}

std::uint32_t take(record::Kind kind, std::size_t size, Need need) noexcept {
  record::Ref<Chunk>& open = g_growth.open[static_cast<std::size_t>(kind)];
  if (const std::uint32_t offset = take_from(shared::load(open), size)) return offset;
  if (next_chunk_size(size, need) == 0) return 0;

  const Exclusive exclusive{g_growth.lock};
  if (const std::uint32_t offset = take_from(open, size)) return offset;
  const record::Ref<Chunk> fresh{header().used_bytes};
  const auto bytes = static_cast<std::uint32_t>(next_chunk_size(size, need));
  if (bytes == 0 || !back(fresh.offset + bytes)) return 0;
  at(fresh) = {kind, bytes, static_cast<std::uint32_t>(sizeof(Chunk) + size)};
  shared::store(header().used_bytes, fresh.offset + bytes);
  shared::store(open, fresh);
  return fresh.offset + static_cast<std::uint32_t>(sizeof(Chunk));
}

}  // namespace arena

record::Text keep_text(std::string_view text, arena::Need need) noexcept {
  const record::Ref<char> start{text.empty() ? 0 : arena::take(record::Kind::text, text.size(), need)};
  if (!start) return {};
  std::ranges::copy(text, &at(start));
  return {start, static_cast<std::uint32_t>(text.size())};
}

bool add_fact(std::string_view key, std::string_view value) noexcept {
  const auto fact = make<record::Fact>(arena::Need::essential);
  if (!fact) return false;
  at(fact).key = keep_text(key);
  at(fact).value = keep_text(value);
  shared::store(at(fact).ready, 1);
  return at(fact).key.size + at(fact).value.size == key.size() + value.size();
}

void add_span(record::Span::Use use, std::uintptr_t start, std::size_t size) noexcept {
  const auto span = make<record::Span>(arena::Need::essential);
  if (!span) {
    shared::add(header().losses.spans, 1);
    return;
  }
  at(span).start = start;
  at(span).end = start + size;
  shared::store(at(span).use, use);
}

}  // namespace nmt::track
