// All that is specific to the processor.
#pragma once

#include <linux/audit.h>
#include <ucontext.h>

#include <cstddef>
#include <cstdint>

namespace nmt::processor {

#if defined(__x86_64__)

inline constexpr int kAddressBits = 47;
inline constexpr std::size_t kPageSize = 4096;
inline constexpr std::uint32_t kAuditArchitecture = AUDIT_ARCH_X86_64;
inline constexpr const char* kLoaderName = "/ld-linux-x86-64.so.2";

// DWARF's numbers, which libunwind uses too.
inline constexpr int kFrameRegister = 6;
inline constexpr int kStackRegister = 7;

// Returns -errno on failure.
inline long system_call(long number, long a, long b, long c, long d, long e, long f) noexcept {
  register long r10 asm("r10") = d;
  register long r8 asm("r8") = e;
  register long r9 asm("r9") = f;
  asm volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
  return number;
}

inline void relax() noexcept { __builtin_ia32_pause(); }

[[gnu::naked, gnu::noinline]] inline void call_on_stack(void* /*argument*/, void (* /*function*/)(void*),
                                                        void* /*top*/) noexcept {
  asm("push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
      "mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
      "mov %rdx, %rsp; call *%rsi\n"
      "leave; .cfi_def_cfa %rsp, 8\n"
      "ret");
}

// Fills a libunwind context: `sp`, `fp`, and `other` in every other register.
inline void set_registers(ucontext_t& context, std::uintptr_t pc, std::uintptr_t sp, std::uintptr_t fp,
                          std::uintptr_t other) noexcept {
  for (greg_t& value : context.uc_mcontext.gregs) value = static_cast<greg_t>(other);
  context.uc_mcontext.gregs[REG_RIP] = static_cast<greg_t>(pc);
  context.uc_mcontext.gregs[REG_RSP] = static_cast<greg_t>(sp);
  context.uc_mcontext.gregs[REG_RBP] = static_cast<greg_t>(fp);
}

#else
#error "nmt supports x86-64"
#endif

}  // namespace nmt::processor
