#include "stack/libunwind.h"

// Not UNW_LOCAL_ONLY: that variant follows the pointers of DWARF expressions itself, without access_memory.
#include <libunwind.h>
#include <ucontext.h>

#include <algorithm>
#include <optional>

#include "base/fixed_list.h"
#include "base/seccomp.h"
#include "base/system.h"
#include "base/tables.h"
#include "stack/side_stack.h"

namespace nmt::stack {
namespace {

// A made-up value stands for "origin plus offset". An origin is a register, or the word at another made-up value.
//   | 0xa5: no real address | origin: 24 | offset + 2^31: 32 |
struct Symbolic {
  enum Origin : std::uint32_t { kSp, kFp, kOtherRegister, kFirstLoad };
  std::uint32_t origin;
  std::int64_t offset = 0;

  static bool is_one(unw_word_t word) noexcept { return word >> 56 == 0xa5; }
  static Symbolic of(unw_word_t word) noexcept {
    if (!is_one(word)) return {kOtherRegister};
    return {static_cast<std::uint32_t>(word >> 32 & 0xffffff),
            static_cast<std::int64_t>(word & 0xffffffff) - (1L << 31)};
  }
  unw_word_t word() const noexcept { return 0xa5UL << 56 | unw_word_t{origin} << 32 | (offset + (1L << 31)); }
};

struct Session {
  const Module* module = nullptr;  // the only one that libunwind is told about
  std::uintptr_t readable_page = 0;
  FixedList<Symbolic, 64> loads{};  // where origin kFirstLoad + i was read from
};
constinit Session g_session;

int access_memory(unw_addr_space_t /*space*/, unw_word_t address, unw_word_t* value, int write, void* /*arg*/) {
  if (write != 0) return -UNW_EINVAL;
  if (Symbolic::is_one(address)) {
    // An expression reads its word once for each byte.
    auto& loads = g_session.loads;
    const std::size_t index = std::ranges::find(loads, address, &Symbolic::word) - loads.begin();
    *value = Symbolic{static_cast<std::uint32_t>(Symbolic::kFirstLoad + index)}.word();
    return index < loads.size() || loads.push(Symbolic::of(address)) ? 0 : -UNW_EINVAL;
  }
  const bool is_in_module = g_session.module != nullptr && g_session.module->extent.contains(address);
  if (!is_in_module && address >> 12 != g_session.readable_page) {
    if (!sys::is_readable(address)) return -UNW_EINVAL;
    g_session.readable_page = address >> 12;
  }
  __builtin_memcpy(value, reinterpret_cast<const void*>(address), sizeof *value);
  return 0;
}

void begin_session(const Module* module) noexcept {
  unw_accessors_t* const accessors = unw_get_accessors(unw_local_addr_space);
  if (accessors->access_mem != access_memory) {
    accessors->access_mem = access_memory;
    unw_set_caching_policy(unw_local_addr_space, UNW_CACHE_NONE);
  }
  g_session.module = module;
  g_session.readable_page = UINTPTR_MAX;
  g_session.loads.truncate(0);
}

// Its own type of context is libc's, on some processors without the unused end.
bool start_at(unw_cursor_t& cursor, ucontext_t& context) noexcept {
  return unw_init_local2(&cursor, reinterpret_cast<unw_context_t*>(&context), 0) == 0;
}

// Without a table libunwind would guess from the frame pointer.
bool has_unwind_table(std::uintptr_t return_address) noexcept {
  unw_proc_info_t info;
  return unw_get_proc_info_by_ip(unw_local_addr_space, return_address - 1, &info, nullptr) == 0;
}

std::optional<Symbolic> loaded_from(Symbolic value) noexcept {
  const std::size_t index = value.origin - Symbolic::kFirstLoad;
  if (value.origin < Symbolic::kFirstLoad || value.offset != 0 || index >= g_session.loads.size()) return std::nullopt;
  return g_session.loads[index];
}

Rule::Base register_base(Symbolic address) noexcept {
  if (address.origin == Symbolic::kSp) return Rule::Base::sp;
  return address.origin == Symbolic::kFp ? Rule::Base::fp : Rule::Base::none;
}

struct Slot {
  Rule::Base base = Rule::Base::none;
  std::int16_t offset = 0;
};

Slot slot_of(Symbolic value, Symbolic cfa) noexcept {
  const auto address = loaded_from(value);
  if (!address) return {};
  const bool from_cfa = address->origin == cfa.origin;
  const std::int64_t offset = address->offset - (from_cfa ? cfa.offset : 0);
  if (offset != static_cast<std::int16_t>(offset)) return {};
  return {from_cfa ? Rule::Base::cfa : register_base(*address), static_cast<std::int16_t>(offset)};
}

Symbolic register_of(unw_cursor_t& cursor, int number) noexcept {
  unw_word_t word = 0;
  unw_get_reg(&cursor, number, &word);
  return Symbolic::of(word);
}

Rule rule_from_step(unw_cursor_t& cursor) noexcept {
  const Symbolic cfa = register_of(cursor, processor::kStackRegister);
  const Symbolic fp = register_of(cursor, processor::kFrameRegister);
  const auto cfa_slot = loaded_from(cfa);
  const Symbolic cfa_source = cfa_slot.value_or(cfa);
  const Slot pc_slot = slot_of(register_of(cursor, UNW_REG_IP), cfa);
  const Slot fp_slot = slot_of(fp, cfa);
  const bool keeps_fp = fp.origin == Symbolic::kFp && fp.offset == 0;

  Rule rule{.cfa_offset = static_cast<std::int32_t>(cfa_source.offset),
            .pc_offset = pc_slot.offset,
            .fp_offset = fp_slot.offset,
            .kind = Rule::Kind::plain,
            .cfa_base = register_base(cfa_source),
            .pc_base = pc_slot.base,
            .fp_base = fp_slot.base,
            .cfa_is_stored = cfa_slot.has_value()};
  if (rule.cfa_base == Rule::Base::none || rule.pc_base == Rule::Base::none ||
      (rule.fp_base == Rule::Base::none && !keeps_fp)) {
    rule.kind = Rule::Kind::complex;
  } else if (rule.cfa_is_stored && rule.pc_base == Rule::Base::sp) {
    rule.kind = Rule::Kind::signal;  // all registers come from one saved context
  }
  rule.is_simplest = rule.kind == Rule::Kind::plain && rule.cfa_base == Rule::Base::sp && !rule.cfa_is_stored &&
                     rule.cfa_offset > 0 && rule.pc_base == Rule::Base::cfa &&
                     (keeps_fp || rule.fp_base == Rule::Base::cfa);
  return rule;
}

}  // namespace

bool is_bare_signal_return(std::uintptr_t pc) noexcept {
  constexpr auto& kCode = processor::kBareSignalReturn;
  return !kCode.empty() && pc % alignof(std::uint32_t) == 0 && sys::is_readable(pc) &&
         sys::is_readable(pc + sizeof kCode - 1) &&
         std::equal(kCode.begin(), kCode.end(), reinterpret_cast<const std::uint32_t*>(pc));
}

Rule derive_rule(const Module& module, std::uintptr_t return_address) noexcept {
  if (is_bare_signal_return(return_address)) return {.kind = Rule::Kind::complex};
  begin_session(&module);
  ucontext_t context;
  processor::set_registers(context, return_address, Symbolic{Symbolic::kSp}.word(), Symbolic{Symbolic::kFp}.word(),
                           Symbolic{Symbolic::kOtherRegister}.word());
  unw_cursor_t cursor;
  const int stepped = start_at(cursor, context) ? unw_step(&cursor) : -1;
  const Rule rule =
      stepped > 0 ? rule_from_step(cursor) : Rule{.kind = stepped == 0 ? Rule::Kind::outermost : Rule::Kind::complex};
  // A guess from the frame pointer is never of the simplest kind, so most frames need no second look for their table.
  return rule.is_simplest || has_unwind_table(return_address) ? rule : Rule{.kind = Rule::Kind::unknown};
}

void unwind_fully(void* argument, bool (*visit)(void*, std::uintptr_t, std::uintptr_t)) noexcept {
  // The switch of stacks has an unwind table, so libunwind finds its own way back to the host's.
  on_side_stack([&] {
    ucontext_t context;
    unw_cursor_t cursor;
    if (!seccomp::allows(SYS_rt_sigprocmask) || getcontext(&context) != 0) return;
    begin_session(nullptr);
    if (!start_at(cursor, context)) return;
    for (bool interrupted = false;;) {
      unw_word_t pc = 0;
      unw_word_t sp = 0;
      unw_get_reg(&cursor, interrupted ? processor::kInterruptedPcRegister : int{UNW_REG_IP}, &pc);
      unw_get_reg(&cursor, UNW_REG_SP, &sp);
      pc += interrupted ? 1 : 0;
      if (pc == 0 || !visit(argument, pc, sp)) return;
      interrupted = is_bare_signal_return(pc);
      begin_session(module_at(pc - 1));
      if (!(interrupted || has_unwind_table(pc)) || unw_step(&cursor) <= 0) return;
    }
  });
}

// What our copy of libunwind calls in place of libc: see mk/embedded.mk.
extern "C" {

// The real one takes the loader's lock.
int nmt_unw_dl_iterate_phdr(int (*callback)(dl_phdr_info*, std::size_t, void*), void* data) {
  const Module* const module = g_session.module;
  if (module == nullptr) return 0;
  dl_phdr_info info{module->bias(), module->path.data(), module->segments.data(),
                    static_cast<Elf64_Half>(module->segments.size())};
  return callback(&info, sizeof info, data);
}

// Its pipe and mincore test addresses, which access_memory does. Signals are blocked already.
int nmt_unw_pipe2(int* /*descriptors*/, int /*flags*/) { return -1; }
int nmt_unw_mincore(void* /*start*/, std::size_t /*size*/, unsigned char* /*resident*/) { return 0; }
int nmt_unw_sigprocmask(int /*how*/, const sigset_t* /*set*/, sigset_t* /*before*/) { return 0; }

// It maps files only to find names, which we never ask of it.
void* nmt_unw_mmap(void* /*hint*/, std::size_t size, int /*protection*/, int flags, int /*file*/, off_t /*offset*/) {
  void* const memory = (flags & MAP_ANONYMOUS) != 0 ? tables::allocate(size) : nullptr;
  return memory != nullptr ? memory : MAP_FAILED;
}
int nmt_unw_munmap(void* memory, std::size_t size) {
  tables::release(memory, size);
  return 0;
}
}

}  // namespace nmt::stack
