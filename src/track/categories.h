// Categories by name, and the rules that put allocations into them.
#pragma once

#include <optional>
#include <string_view>

#include "record/category.h"
#include "stack/walker.h"

namespace nmt::track {

void start_categories() noexcept;

// Makes the category if it is new. Nothing for a bad name, or when there are too many.
std::optional<record::Category> category_named(std::string_view name) noexcept;
std::string_view name_of(record::Category category) noexcept;

// For stack::Observer: what the user's rules say about one return address.
std::uint8_t mark_frame(stack::Module& module, std::uint64_t address) noexcept;

// The same for a frame that a Runtime has named. Call on the side stack.
std::uint8_t mark_function(std::string_view name) noexcept;

// The category that a user's rule gives to this frame.
std::optional<record::Category> category_by_rule(const stack::Frame& frame) noexcept;

// Code of libc, the loader or the C++ library, which allocates for itself or for its caller.
inline bool is_runtime(const stack::Frame& frame) noexcept {
  using stack::Role;
  return frame.module != nullptr && frame.module->role != Role::library && frame.module->role != Role::program;
}

// `internal` for what the runtime keeps for itself; `app` for the rest, such as the result of strdup.
record::Category built_in_category(std::span<const stack::Frame> frames) noexcept;

}  // namespace nmt::track
