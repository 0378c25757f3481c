// The mapping system calls, tracked and held to the ceilings. Each returns as the kernel does: -errno on failure.
#pragma once

#include <sys/types.h>

#include "stack/walker.h"

namespace nmt::track {

struct MapRequest {
  void* address;
  std::size_t size;
  int protection;
  int flags;
  int file = -1;
  off_t offset = 0;
};

long map(stack::Caller caller, const MapRequest& request) noexcept;
long unmap(void* start, std::size_t size) noexcept;
long remap(stack::Caller caller, void* start, std::size_t old_size, std::size_t new_size, int flags,
           void* target) noexcept;
// `key` is pkey_mprotect's protection key, or -1 for none.
long protect(stack::Caller caller, void* start, std::size_t size, int protection, int key = -1) noexcept;

}  // namespace nmt::track
