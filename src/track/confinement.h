// A host that is about to lose its files, its system calls or its address space.
#pragma once

#include <sys/resource.h>

#include "base/seccomp.h"

namespace nmt::track {

// Reads now what rules and fault reports would read later: the loaded modules, and their function names.
void before_losing_files() noexcept;

// `mode` and `program` are as prctl takes them, and may be invalid. Withdraw the result if the kernel refuses.
seccomp::Filter* before_seccomp(long mode, const sock_fprog* program) noexcept;

void after_setting_limit(int resource) noexcept;

}  // namespace nmt::track
