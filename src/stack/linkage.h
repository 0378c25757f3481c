// Changes what names lead to, after the loader has done its work. For the start, while there is one thread.
#pragma once

#include <link.h>

#include <string_view>

#include "base/fixed_list.h"

namespace nmt::stack {

// A host may stand in front of open, clock_gettime or memcpy, and allocate there. Afterwards this library calls libc's
// own. Calls nothing in libc itself.
void bind_own_imports_to_libc() noexcept;

struct Redirection {
  Elf64_Sym* symbol;
  void* target;
};
using Redirections = FixedList<Redirection, 64>;

// Every later look-up of these symbols of the module gives the targets. False if its memory cannot be written.
bool redirect_exports(const link_map& module, const Redirections& redirections) noexcept;

// The same for the look-ups that the loader has made already. Call it first.
void redirect_imports(const link_map& exporter, const Redirections& redirections) noexcept;

}  // namespace nmt::stack
