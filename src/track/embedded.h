// The tracked allocator for code that is linked with it and names its categories itself, such as the simulation.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "record/category.h"
#include "track/lifecycle.h"

namespace nmt::track {

// Starts tracking in this process, with options as in NMT_OPTIONS. Later calls do nothing.
void start_embedded(std::string_view options) noexcept;

// A ceiling with Action::none removes the one that is set. A silent one refuses without printing a report.
void set_ceiling(record::Category category, record::Ceiling ceiling, bool silent = false) noexcept;

// Exactly what the category holds: malloc bytes and committed bytes.
std::size_t held_bytes(record::Category category) noexcept;

// Guarded blocks. Null when a ceiling or the system refuses. The alignment is a power of two.
void* allocate_in(record::Category category, std::size_t size, std::size_t alignment = 16) noexcept;
// Empty, with nothing counted or reported, when a ceiling would refuse and the caller could make room. Only one thread
// may allocate in the category.
std::optional<void*> allocate_or_put_off(record::Category category, std::size_t size) noexcept;
void release_block(void* block) noexcept;

// Address space, in whole pages. Committed pages start as zeros; commit is false when it is refused.
void* reserve(record::Category category, std::size_t size) noexcept;
bool commit(void* start, std::size_t size) noexcept;
void uncommit(void* start, std::size_t size) noexcept;
void unreserve(void* start, std::size_t size) noexcept;

}  // namespace nmt::track
