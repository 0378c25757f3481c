// Categories and ceilings, as both halves name them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace nmt::record {

// Values past `tracker` are the user's own, in the order of their first use.
enum class Category : std::uint8_t { app, internal, direct, metaspace, thread, heap, code, gc, tracker };

inline constexpr std::array<std::string_view, 9> kBuiltInCategories{"app",  "internal", "direct", "metaspace", "thread",
                                                                    "heap", "code",     "gc",     "tracker"};
inline constexpr std::size_t kMaxCategories = 64;
inline constexpr std::size_t kMaxCategoryName = 31;

constexpr std::size_t index_of(Category category) { return static_cast<std::size_t>(category); }

// What follows when a request does not fit. The order is that of options::kActionNames.
enum class Action : std::uint8_t { none, fail, warn, abort };

// One word, so that `nmt limit` changes size and action together.
struct Ceiling {
  std::uint64_t bytes : 56;
  Action action : 8;

  static constexpr std::uint64_t kMaxBytes = (std::uint64_t{1} << 56) - 1;
  static constexpr Ceiling of(std::uint64_t size, Action action) { return {size & kMaxBytes, action}; }
  constexpr bool is_set() const { return action != Action::none; }
};
static_assert(sizeof(Ceiling) == 8);

}  // namespace nmt::record
