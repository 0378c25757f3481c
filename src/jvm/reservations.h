// What each of the VM's reservations of address space is for. Its commits are laid over it later, and inherit that.
#pragma once

#include "track/mappings.h"
#include "track/origin.h"

namespace nmt::jvm {

struct Purpose {
  record::Category category = record::Category::internal;
  std::uint32_t region_flags = 0;
};

// For a mapping that libjvm makes.
void place_vm_mapping(stack::Module& libjvm, track::ThreadState& thread, const track::MapRequest& request,
                      track::Origin& origin) noexcept;

}  // namespace nmt::jvm
