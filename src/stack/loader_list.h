// Finds code in the loader's list of files, where libc has no _dl_find_object.
#pragma once

#include <link.h>

#include <cstdint>

namespace nmt::stack {

// The file that has code at this address, or null. It takes no lock, since the loader's may be held by a thread that
// waits for us, or that a fork has left behind. Libraries of other namespaces (dlmopen) are not in the list.
link_map* search_loader_list(std::uintptr_t address) noexcept;

}  // namespace nmt::stack
