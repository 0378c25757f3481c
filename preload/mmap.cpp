// Mappings.
#include <sys/mman.h>

#include <cstdarg>

#include "base/system.h"
#include "export.h"
#include "track/mappings.h"

namespace {

void* as_pointer(long value) noexcept { return reinterpret_cast<void*>(value); }

}  // namespace

NMT_EXPORT void* mmap(void* address, std::size_t size, int protection, int flags, int file, off_t offset) noexcept {
  return as_pointer(
      nmt::sys::with_errno(nmt::track::map(NMT_CALLER, {address, size, protection, flags, file, offset})));
}
NMT_EXPORT [[gnu::alias("mmap")]] decltype(mmap) mmap64;

NMT_EXPORT int munmap(void* start, std::size_t size) noexcept {
  return static_cast<int>(nmt::sys::with_errno(nmt::track::unmap(start, size)));
}

NMT_EXPORT int mprotect(void* start, std::size_t size, int protection) noexcept {
  return static_cast<int>(nmt::sys::with_errno(nmt::track::protect(NMT_CALLER, start, size, protection)));
}

NMT_EXPORT int pkey_mprotect(void* start, std::size_t size, int protection, int key) noexcept {
  return static_cast<int>(nmt::sys::with_errno(nmt::track::protect(NMT_CALLER, start, size, protection, key)));
}

NMT_EXPORT void* mremap(void* start, std::size_t old_size, std::size_t new_size, int flags, ...) noexcept {
  std::va_list rest;
  va_start(rest, flags);
  void* const target = (flags & ~MREMAP_MAYMOVE) != 0 ? va_arg(rest, void*) : nullptr;
  va_end(rest);
  return as_pointer(nmt::sys::with_errno(nmt::track::remap(NMT_CALLER, start, old_size, new_size, flags, target)));
}
