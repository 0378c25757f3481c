// What every file of exported functions needs.
#pragma once

#include "base/shared.h"
#include "stack/exports.h"

#define NMT_EXPORT extern "C" [[gnu::visibility("default")]]

namespace nmt::preload {

// The function that ours stands in front of. Null if there is none.
template <auto Ours, auto Find = stack::next_export>
decltype(Ours) next(std::string_view name) noexcept {
  static char not_sought;
  static void* found = &not_sought;
  if (shared::load(found) == &not_sought) shared::store(found, Find(name));
  return reinterpret_cast<decltype(Ours)>(shared::load(found));
}
#define NMT_NEXT(function) (::nmt::preload::next<&(function)>(#function))

}  // namespace nmt::preload
