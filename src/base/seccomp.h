// The host's seccomp filters. Each call of ours is tried against copies of them first, since a filter may kill for it.
#pragma once

#include <linux/filter.h>

#include <array>
#include <span>

namespace nmt::seccomp {

using Program = std::span<const sock_filter>;
using Arguments = std::array<long, 6>;

// What SECCOMP_MODE_STRICT lets through.
Program strict_mode() noexcept;

// Whether the kernel would simply make the call under this one filter.
bool passes(Program program, long number, const Arguments& arguments) noexcept;

// The same under all filters that were added. One thread's filter is taken to hold for all.
bool allows(long number, const Arguments& arguments = {}) noexcept;

struct Filter;

// Call before the kernel gets the filter, as other threads may be bound by it at once.
Filter* add(Program program) noexcept;
// The kernel refused it.
void withdraw(Filter* filter) noexcept;

}  // namespace nmt::seccomp
