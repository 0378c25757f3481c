// What the process was started with. The first malloc can come before libc has set `environ`.
#pragma once

#include <span>
#include <string_view>

#include "stack/walker.h"

namespace nmt::track::environment {

std::span<char* const> arguments() noexcept;

// The entries of an environment, which may be null, as NAME=VALUE.
template <class Entry>
std::span<Entry> entries(Entry* environment) noexcept {
  std::size_t count = 0;
  while (environment != nullptr && environment[count] != nullptr) ++count;
  return {environment, count};
}
bool is_entry_of(std::string_view entry, std::string_view name) noexcept;
bool has(char* const* environment, std::string_view name) noexcept;

// This process's own.
char* const* current() noexcept;

// Empty when it is not set.
std::string_view variable(std::string_view name) noexcept;

// Field 22 of /proc/self/stat, or zero.
std::uint64_t start_ticks() noexcept;

stack::Bounds main_stack() noexcept;

}  // namespace nmt::track::environment
