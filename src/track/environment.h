// What the process was started with. The first malloc can come before libc has set `environ`.
#pragma once

#include <span>
#include <string_view>

#include "stack/walker.h"

namespace nmt::track::environment {

std::span<char* const> arguments() noexcept;

// Empty when it is not set.
std::string_view variable(std::string_view name) noexcept;

// Field 22 of /proc/self/stat, or zero.
std::uint64_t start_ticks() noexcept;

stack::Bounds main_stack() noexcept;

}  // namespace nmt::track::environment
