#include "base/tables.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/lock.h"
#include "base/sizes.h"

namespace nmt::tables {
namespace {

// From this size up, a piece has whole pages on every processor, and gives them back while it is free.
constexpr std::size_t kPagedSize = std::size_t{64} << 10;

constexpr std::size_t kHugeSize = std::size_t{2} << 20;

struct FreePiece {
  FreePiece* next;
};

// Pieces are powers of two, cut from areas that are never unmapped.
struct Pool {
  Lock lock;
  std::array<FreePiece*, 64> free{};
  std::uintptr_t next = 0;
  std::uintptr_t end = 0;
  std::size_t mapped = 0;
  void (*on_mapped)(std::uintptr_t, std::size_t) noexcept = nullptr;
  std::uint64_t* bytes_in_use = nullptr;
};
constinit Pool g_pool;

std::size_t piece_size(std::size_t size) noexcept { return std::bit_ceil(std::max<std::size_t>(size, 16)); }

void* cut(std::size_t size) noexcept {
  const std::size_t alignment = size >= kHugeSize    ? kHugeSize
                                : size >= kPagedSize ? sys::page_size()
                                                     : std::min<std::size_t>(size, 64);
  if (round_up(g_pool.next, alignment) + size > g_pool.end) {
    const std::size_t area =
        std::max(size + (size >= kHugeSize ? kHugeSize : 0), std::clamp<std::size_t>(g_pool.mapped, 2 << 20, 32 << 20));
    const auto start = reinterpret_cast<std::uintptr_t>(sys::map_pages(area));
    if (start == 0) return nullptr;
    g_pool.next = start;
    g_pool.end = start + area;
    g_pool.mapped += area;
    if (g_pool.on_mapped != nullptr) g_pool.on_mapped(start, area);
  }
  const std::uintptr_t piece = round_up(g_pool.next, alignment);
  g_pool.next = piece + size;
  return reinterpret_cast<void*>(piece);
}

}  // namespace

void* allocate(std::size_t size) noexcept {
  size = piece_size(size);
  const Exclusive exclusive{g_pool.lock};
  FreePiece*& first_free = g_pool.free[std::countr_zero(size)];
  void* piece = first_free;
  if (first_free != nullptr) {
    first_free = first_free->next;
    *static_cast<FreePiece*>(piece) = {};
  } else {
    piece = cut(size);
  }
  if (piece != nullptr && g_pool.bytes_in_use != nullptr) *g_pool.bytes_in_use += size;
  return piece;
}

void release(void* memory, std::size_t size) noexcept {
  if (memory == nullptr) return;
  size = piece_size(size);
  if (size < kPagedSize || sys::failed(sys::call(SYS_madvise, memory, size, MADV_DONTNEED)))
    std::memset(memory, 0, size);
  const Exclusive exclusive{g_pool.lock};
  FreePiece*& first_free = g_pool.free[std::countr_zero(size)];
  first_free = new (memory) FreePiece{first_free};
  if (g_pool.bytes_in_use != nullptr) *g_pool.bytes_in_use -= size;
}

void prefer_huge_pages(void* memory, std::size_t size) noexcept { sys::call(SYS_madvise, memory, size, MADV_HUGEPAGE); }

std::string_view keep(std::string_view text) noexcept {
  char* const copy = allocate_array<char>(text.size() + 1);
  if (copy == nullptr) return "";
  std::ranges::copy(text, copy);
  return {copy, text.size()};
}

void observe(void (*on_mapped)(std::uintptr_t, std::size_t) noexcept, std::uint64_t& bytes_in_use) noexcept {
  g_pool.on_mapped = on_mapped;
  g_pool.bytes_in_use = &bytes_in_use;
  if (g_pool.mapped != 0) on_mapped(g_pool.end - g_pool.mapped, g_pool.mapped);
}

void reset_lock_after_fork() noexcept { g_pool.lock = {}; }

}  // namespace nmt::tables
