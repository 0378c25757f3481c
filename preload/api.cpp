// What include/nmt/nmt.h calls when the library is loaded.
#define NMT_IMPLEMENTATION
#include <utility>

#include "export.h"
#include "nmt/nmt.h"
#include "track/categories.h"
#include "track/gate.h"
#include "track/lifecycle.h"
#include "track/origin.h"

namespace track = nmt::track;

NMT_EXPORT nmt_category nmt_library_category(const char* name) {
  const track::Visit visit;
  const auto category = name != nullptr ? track::category_named(name) : std::nullopt;
  return category ? track::Scope::value_of(*category) : NMT_NO_CATEGORY;
}

NMT_EXPORT nmt_category nmt_library_set_category(nmt_category category) {
  const bool is_known = track::has_started() && category <= nmt::shared::load(track::header().category_count) &&
                        category != track::Scope::value_of(nmt::record::Category::tracker);
  return track::enter_scope(static_cast<std::uint8_t>(is_known ? category : NMT_NO_CATEGORY));
}
