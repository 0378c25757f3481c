#include "base/seccomp.h"

#include <linux/seccomp.h>
#include <sys/syscall.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "base/processor.h"
#include "base/shared.h"
#include "base/tables.h"

namespace nmt::seccomp {

struct Filter {
  Program program;
  bool is_withdrawn;
  Filter* older;
};

namespace {

Filter* g_newest_filter = nullptr;

constexpr std::array<sock_filter, 6> kStrictMode{{
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_read, 3, 0),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 2, 0),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 1, 0),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
}};

// Stands in for a filter that there was no memory to copy. With no program, it passes nothing.
constinit Filter g_unknown_filter{};

std::uint32_t calculate(int operation, std::uint32_t left, std::uint32_t right) noexcept {
  switch (operation) {
    case BPF_ADD: return left + right;
    case BPF_SUB: return left - right;
    case BPF_MUL: return left * right;
    case BPF_DIV: return right != 0 ? left / right : 0;
    case BPF_AND: return left & right;
    case BPF_OR: return left | right;
    case BPF_XOR: return left ^ right;
    case BPF_LSH: return left << right % 32;
    case BPF_RSH: return left >> right % 32;
    default: return -left;
  }
}

std::uint32_t jump_distance(const sock_filter& step, std::uint32_t left, std::uint32_t right) noexcept {
  switch (BPF_OP(step.code)) {
    case BPF_JEQ: return left == right ? step.jt : step.jf;
    case BPF_JGT: return left > right ? step.jt : step.jf;
    case BPF_JGE: return left >= right ? step.jt : step.jf;
    case BPF_JSET: return (left & right) != 0 ? step.jt : step.jf;
    default: return step.k;
  }
}

// Classic BPF, as far as seccomp has it. The kernel has not checked the program yet, so no index is trusted.
std::uint32_t verdict_of(Program program, const seccomp_data& call) noexcept {
  const auto input = std::bit_cast<std::array<std::uint32_t, sizeof call / 4>>(call);
  std::array<std::uint32_t, BPF_MEMWORDS> memory{};
  std::uint32_t a = 0;
  std::uint32_t x = 0;
  for (std::size_t next = 0; next < program.size();) {
    const sock_filter& step = program[next++];
    std::uint32_t& cell = memory[step.k % memory.size()];
    const std::uint32_t operand = BPF_SRC(step.code) == BPF_X ? x : step.k;
    const int mode = BPF_MODE(step.code);
    const std::uint32_t loaded = mode == BPF_ABS   ? input[step.k / 4 % input.size()]
                                 : mode == BPF_MEM ? cell
                                 : mode == BPF_LEN ? std::uint32_t{sizeof call}
                                                   : step.k;
    switch (BPF_CLASS(step.code)) {
      case BPF_LD: a = loaded; break;
      case BPF_LDX: x = loaded; break;
      case BPF_ST: cell = a; break;
      case BPF_STX: cell = x; break;
      case BPF_ALU: a = calculate(BPF_OP(step.code), a, operand); break;
      case BPF_JMP: next += jump_distance(step, a, operand); break;
      case BPF_RET: return BPF_RVAL(step.code) == BPF_A ? a : step.k;
      default: BPF_MISCOP(step.code) == BPF_TAX ? x = a : a = x;
    }
  }
  return SECCOMP_RET_KILL;
}

}  // namespace

Program strict_mode() noexcept { return kStrictMode; }

bool passes(Program program, long number, const Arguments& arguments) noexcept {
  seccomp_data call{.nr = static_cast<int>(number), .arch = processor::kAuditArchitecture};
  std::ranges::copy(arguments, call.args);
  const std::uint32_t action = verdict_of(program, call) & SECCOMP_RET_ACTION_FULL;
  return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

bool allows(long number, const Arguments& arguments) noexcept {
  for (const Filter* filter = shared::load(g_newest_filter); filter != nullptr; filter = filter->older) {
    if (!shared::load(filter->is_withdrawn) && !passes(filter->program, number, arguments)) return false;
  }
  return true;
}

Filter* add(Program program) noexcept {
  auto* const filter = static_cast<Filter*>(tables::allocate(sizeof(Filter) + program.size_bytes()));
  if (filter == nullptr) {
    shared::store(g_newest_filter, &g_unknown_filter);
    return nullptr;
  }
  auto* const copy = reinterpret_cast<sock_filter*>(filter + 1);
  std::ranges::copy(program, copy);
  *filter = {{copy, program.size()}, false, shared::load(g_newest_filter)};
  while (!shared::replace(g_newest_filter, filter->older, filter)) {
  }
  return filter;
}

void withdraw(Filter* filter) noexcept {
  if (filter != nullptr) shared::store(filter->is_withdrawn, true);
}

}  // namespace nmt::seccomp
