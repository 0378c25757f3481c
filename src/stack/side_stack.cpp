#include "stack/side_stack.h"

#include "base/lock.h"
#include "base/tables.h"

namespace nmt::stack {
namespace {

// The demangler takes about 100 bytes of stack for each character of a name.
constexpr std::size_t kSideStackSize = std::size_t{1} << 20;

constinit Lock g_side_lock;
std::byte* g_side_stack = nullptr;
constinit thread_local bool t_on_side_stack = false;

}  // namespace

bool start_side_stack() noexcept {
  g_side_stack = tables::allocate_array<std::byte>(kSideStackSize);
  return g_side_stack != nullptr;
}

bool is_on_side_stack() noexcept { return t_on_side_stack; }

void call_on_side_stack(void* argument, void (*function)(void*)) noexcept {
  if (t_on_side_stack) return function(argument);
  const sys::KeepErrno kept;
  const Exclusive exclusive{g_side_lock};
  t_on_side_stack = true;
  processor::call_on_stack(argument, function, g_side_stack + kSideStackSize);
  t_on_side_stack = false;
}

void reset_side_stack_after_fork() noexcept { g_side_lock = {}; }

}  // namespace nmt::stack
