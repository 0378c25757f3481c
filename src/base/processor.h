// All that is specific to the processor.
#pragma once

#include <linux/audit.h>
#include <ucontext.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace nmt::processor {

// Two words that are loaded and stored at once.
using Pair [[gnu::vector_size(16), gnu::may_alias]] = std::uint64_t;

#if defined(__x86_64__)

inline constexpr int kAddressBits = 47;
inline constexpr std::size_t kLargestPageSize = 4096;
inline constexpr std::uint32_t kAuditArchitecture = AUDIT_ARCH_X86_64;
inline constexpr const char* kLoaderName = "/ld-linux-x86-64.so.2";

// DWARF's numbers, which libunwind uses too.
inline constexpr int kFrameRegister = 6;
inline constexpr int kStackRegister = 7;
inline constexpr int kInterruptedPcRegister = 16;

// The code that a signal handler returns to, if no unwind table describes it.
inline constexpr std::array<std::uint32_t, 0> kBareSignalReturn{};

// Returns -errno on failure.
inline long system_call(long number, long a, long b, long c, long d, long e, long f) noexcept {
  register long r10 asm("r10") = d;
  register long r8 asm("r8") = e;
  register long r9 asm("r9") = f;
  asm volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
  return number;
}

inline void relax() noexcept { __builtin_ia32_pause(); }

[[gnu::always_inline]] inline bool are_equal_from(std::size_t byte, Pair a, Pair b) noexcept {
  using Bytes [[gnu::vector_size(16)]] = char;
  return (__builtin_ia32_pmovmskb128(Bytes(Bytes(a) == Bytes(b))) ^ 0xffff) >> byte == 0;
}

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

#elif defined(__aarch64__)

inline constexpr int kAddressBits = 48;
inline constexpr std::size_t kLargestPageSize = 65536;
inline constexpr std::uint32_t kAuditArchitecture = AUDIT_ARCH_AARCH64;
inline constexpr const char* kLoaderName = "/ld-linux-aarch64.so.1";

inline constexpr int kFrameRegister = 29;
inline constexpr int kStackRegister = 31;
inline constexpr int kInterruptedPcRegister = 32;

inline constexpr std::array<std::uint32_t, 2> kBareSignalReturn{0xd2801168, 0xd4000001};  // mov x8, #139; svc #0

inline long system_call(long number, long a, long b, long c, long d, long e, long f) noexcept {
  register long x0 asm("x0") = a;
  register long x1 asm("x1") = b;
  register long x2 asm("x2") = c;
  register long x3 asm("x3") = d;
  register long x4 asm("x4") = e;
  register long x5 asm("x5") = f;
  register long x8 asm("x8") = number;
  asm volatile("svc #0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8) : "memory");
  return x0;
}

inline void relax() noexcept { asm volatile("yield"); }

[[gnu::always_inline]] inline bool are_equal_from(std::size_t byte, Pair a, Pair b) noexcept {
  return __builtin_bit_cast(__uint128_t, a ^ b) >> byte * 8 == 0;
}

// GCC has no naked functions here, so this one is in processor.cpp.
void call_on_stack(void* argument, void (*function)(void*), void* top) noexcept asm("nmt_call_on_stack");

inline void set_registers(ucontext_t& context, std::uintptr_t pc, std::uintptr_t sp, std::uintptr_t fp,
                          std::uintptr_t other) noexcept {
  for (auto& value : context.uc_mcontext.regs) value = other;
  context.uc_mcontext.pc = pc;
  context.uc_mcontext.sp = sp;
  context.uc_mcontext.regs[kFrameRegister] = fp;
}

#else
#error "nmt supports x86-64 and AArch64"
#endif

}  // namespace nmt::processor

// The stack pointer as it was before the call to the current function. On AArch64, Clang's __builtin_dwarf_cfa gives
// the frame pointer instead.
#if defined(__aarch64__) && defined(__clang__)
#define NMT_CALLER_SP __builtin_sponentry()
#else
#define NMT_CALLER_SP __builtin_dwarf_cfa()
#endif
