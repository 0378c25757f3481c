#include "process/registers.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace nmt::process {
namespace {

template <class Registers>
bool read_set(pid_t thread, int set, Registers& registers) {
  iovec place{&registers, sizeof registers};
  return ptrace(PTRACE_GETREGSET, thread, set, &place) == 0;
}

// A copy in progress can hold the only pointer to a block in one of these.
bool add_vector_registers(StoppedThread& thread, int set) {
  std::array<std::uint64_t, 512> state{};
  if (!read_set(thread.id, set, state)) return false;
  std::ranges::copy_if(state, std::back_inserter(thread.registers), [](std::uint64_t word) { return word != 0; });
  return true;
}

#if defined(__x86_64__)

// Most calls start again by themselves after a stop, but epoll_wait, sigtimedwait, semop and sockets with a timeout
// fail with EINTR. With this code the kernel restarts those too, unless a handler is about to run.
void hide_interruption(pid_t thread, const user_regs_struct& registers) {
  constexpr long kRestartUnlessHandled = -514;  // ERESTARTNOHAND
  if (static_cast<long>(registers.rax) != -EINTR || registers.orig_rax == SYS_close) return;
  ptrace(PTRACE_POKEUSER, thread, offsetof(user_regs_struct, rax), kRestartUnlessHandled);
}

StoppedThread describe(pid_t id, const user_regs_struct& all) {
  StoppedThread thread{id, all.rip, all.rsp, all.fs_base, static_cast<long>(all.orig_rax) >= 0};
  thread.registers = {all.rax, all.rbx, all.rcx, all.rdx, all.rsi, all.rdi, all.rbp, all.rsp,     all.r8,
                      all.r9,  all.r10, all.r11, all.r12, all.r13, all.r14, all.r15, all.fs_base, all.gs_base};
  // No caller keeps a value in a vector register across a call into libc, so what is left there is stale.
  if (thread.in_system_call) {
    hide_interruption(id, all);
  } else if (!add_vector_registers(thread, NT_X86_XSTATE)) {
    add_vector_registers(thread, NT_PRFPREG);
  }
  return thread;
}

#else

StoppedThread describe(pid_t id, const user_regs_struct& all) {
  StoppedThread thread{id, all.pc, all.sp};
  read_set(id, NT_ARM_TLS, thread.thread_pointer);
  thread.registers.assign(std::begin(all.regs), std::end(all.regs));
  thread.registers.insert(thread.registers.end(), {thread.stack_pointer, thread.thread_pointer});
  add_vector_registers(thread, NT_PRFPREG);
  return thread;
}

#endif

}  // namespace

std::optional<StoppedThread> take_registers(pid_t thread) {
  user_regs_struct all{};
  return read_set(thread, NT_PRSTATUS, all) ? std::optional{describe(thread, all)} : std::nullopt;
}

}  // namespace nmt::process
