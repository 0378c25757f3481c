// The malloc family, with glibc's answers in every corner.
#include <malloc.h>

#include <bit>
#include <cstdlib>

#include "export.h"
#include "track/allocator.h"

namespace {

namespace track = nmt::track;
using nmt::stack::Caller;

// Too large for any block, so the request fails as any other does.
std::size_t saturating_product(std::size_t count, std::size_t size) noexcept {
  std::size_t product = 0;
  return __builtin_mul_overflow(count, size, &product) ? SIZE_MAX : product;
}

[[gnu::always_inline]] inline void* resize(void* block, std::size_t size) noexcept {
  if (block == nullptr) return track::allocate(size);
  if (size != 0) return track::reallocate(block, size);
  track::release(block);
  return nullptr;
}

void* allocate_aligned(Caller caller, std::size_t alignment, std::size_t size) noexcept {
  if (alignment <= SIZE_MAX / 2 + 1) return track::allocate(caller, track::Request{size, std::bit_ceil(alignment)});
  errno = EINVAL;
  return nullptr;
}

}  // namespace

NMT_EXPORT void* malloc(std::size_t size) noexcept { return track::allocate(size); }

NMT_EXPORT void free(void* block) noexcept { track::release(block); }

NMT_EXPORT void* calloc(std::size_t count, std::size_t each) noexcept {
  const std::size_t size = saturating_product(count, each);
  // Large memory often comes zeroed from the system, and must then stay untouched.
  if (size > track::BlockCache::kLargestSize)
    return track::allocate(NMT_CALLER, track::Request{.size = size, .zeroed = true});
  void* const block = track::allocate(size);
  return block != nullptr ? std::memset(block, 0, size) : nullptr;
}

NMT_EXPORT void* realloc(void* block, std::size_t size) noexcept { return resize(block, size); }

NMT_EXPORT void* reallocarray(void* block, std::size_t count, std::size_t each) noexcept {
  return resize(block, saturating_product(count, each));
}

NMT_EXPORT void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return allocate_aligned(NMT_CALLER, alignment, size);
}

NMT_EXPORT int posix_memalign(void** result, std::size_t alignment, std::size_t size) noexcept {
  if (alignment < sizeof(void*) || !std::has_single_bit(alignment)) return EINVAL;
  void* const block = allocate_aligned(NMT_CALLER, alignment, size);
  if (block == nullptr) return ENOMEM;
  *result = block;
  return 0;
}

NMT_EXPORT void* valloc(std::size_t size) noexcept { return allocate_aligned(NMT_CALLER, nmt::sys::page_size(), size); }

NMT_EXPORT void* pvalloc(std::size_t size) noexcept {
  const std::size_t page = nmt::sys::page_size();
  return allocate_aligned(NMT_CALLER, page, size > SIZE_MAX - page ? size : nmt::round_up(size, page));
}

NMT_EXPORT std::size_t malloc_usable_size(void* block) noexcept { return track::usable_size(block); }

// The header knows the size already.
NMT_EXPORT void free_sized(void* block, std::size_t /*size*/) noexcept { track::release(block); }
NMT_EXPORT void free_aligned_sized(void* block, std::size_t /*alignment*/, std::size_t /*size*/) noexcept {
  track::release(block);
}

// Other names for the same. A host that wraps malloc in its own reaches us through the __libc_ ones.
#define NMT_ALIAS(name, target) NMT_EXPORT [[gnu::alias(#target)]] decltype(target) name
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmissing-attributes"
#endif
NMT_ALIAS(aligned_alloc, memalign);
NMT_ALIAS(cfree, free);
NMT_ALIAS(__libc_malloc, malloc);
NMT_ALIAS(__libc_free, free);
NMT_ALIAS(__libc_calloc, calloc);
NMT_ALIAS(__libc_realloc, realloc);
NMT_ALIAS(__libc_memalign, memalign);
NMT_ALIAS(__libc_valloc, valloc);
NMT_ALIAS(__libc_pvalloc, pvalloc);
