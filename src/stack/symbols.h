// Function names inside the host, for rules and fault reports, from each module's file. Call on the side stack.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/fixed_text.h"
#include "stack/modules.h"

namespace nmt::stack {

using FunctionName = FixedText<4095>;

// The mangled name of the function that holds a return address, given as the file counts it. Terminated. Empty when
// the file has none, cannot be read, or is no longer the one that was loaded.
std::string_view symbol_at(Module& module, std::uint64_t return_address) noexcept;

// One that stands for all return addresses in the same function. Unchanged where the function has no name.
std::uint64_t first_return_address(Module& module, std::uint64_t return_address) noexcept;

// Whether the file names its static functions too.
bool has_full_symbols(Module& module) noexcept;

void append_demangled(FunctionName& name, std::string_view terminated_symbol) noexcept;

// "ns::f<int>(int) const" gives "ns::f<int>".
std::string_view without_parameters(std::string_view demangled) noexcept;

}  // namespace nmt::stack
