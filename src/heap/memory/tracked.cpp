#include "heap/memory/tracked.h"

#include <fmt/core.h>

#include "heap/units.h"
#include "heap/vm_error.h"

namespace nmt::heap {

void fail_native(Category category, std::size_t size) {
  throw VmError(Outcome::native_memory,
                fmt::format("{} of native memory for `{}` was refused, by a ceiling or by the system.", readable(size),
                            record::kBuiltInCategories.at(record::index_of(category))));
}

NativeBlock allocate_native(Category category, std::size_t size) {
  NativeBlock block{track::allocate_in(category, size)};
  if (!block) fail_native(category, size);
  return block;
}

Reservation::Reservation(Category category, std::size_t size)
    : start_(static_cast<std::byte*>(track::reserve(category, size)), Releaser{size}) {
  if (!start_) fail_native(category, size);
}

}  // namespace nmt::heap
