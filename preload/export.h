// What every file of exported functions needs.
#pragma once

#include <dlfcn.h>

#include "base/shared.h"

#define NMT_EXPORT extern "C" [[gnu::visibility("default")]]

namespace nmt::preload {

// The function that ours stands in front of. Looked up at first use, which may allocate.
template <auto Ours>
decltype(Ours) next(const char* name) noexcept {
  static void* found = nullptr;
  if (shared::load(found) == nullptr) shared::store(found, dlsym(RTLD_NEXT, name));
  return reinterpret_cast<decltype(Ours)>(shared::load(found));
}
#define NMT_NEXT(function) (::nmt::preload::next<&function>(#function))

}  // namespace nmt::preload
