#include "stack/walker.h"

#include <optional>
#include <utility>

#include "base/lock.h"
#include "base/system.h"
#include "stack/libunwind.h"
#include "stack/side_stack.h"

namespace nmt::stack {
namespace {

std::uintptr_t word_at(std::uintptr_t address) noexcept { return *reinterpret_cast<const std::uintptr_t*>(address); }

// New addresses come in runs, so signals stay blocked from the first one until the walk ends.
using Learning = std::optional<SignalsBlocked>;

[[gnu::cold, gnu::noinline]] Rule learn_rule(Module& module, std::uint32_t key, Learning& learning) noexcept {
  if (!learning) learning.emplace();
  Rule rule{};
  on_side_stack([&] {
    if (const Rule* learned_meanwhile = module.rules.find(key)) {
      rule = *learned_meanwhile;
      return;
    }
    rule = derive_rule(module, module.extent.start() + key);
    rule.key = key;
    rule.mark = g_observer.mark != nullptr ? g_observer.mark(module, module.first_address + key) : 0;
    module.rules.add(rule);
  });
  return rule;
}

[[gnu::always_inline]] inline Rule rule_for(Module& module, std::uint32_t key, Learning& learning) noexcept {
  const Rule* known = module.rules.find(key);
  return known != nullptr ? *known : learn_rule(module, key, learning);
}

}  // namespace

Walker::Walker(const Caller& caller, Bounds own_stack, Trace& trace) noexcept
    : own_stack_(own_stack),
      trace_(trace),
      at_{caller.pc(), caller.sp, reinterpret_cast<std::uintptr_t>(caller.frame)} {
  trace.cut = false;
  trace.frames.truncate(0);
  trace.reads.begin(caller);
  // Only what lies above a running frame is sure to be mapped.
  if (own_stack.contains(caller.sp)) readable_ = {at_.fp_slot, own_stack.high};
}

bool Walker::can_read(std::uintptr_t address) noexcept {
  if (address % sizeof address != 0) return false;
  if (readable_.contains(address)) return true;
  if (!sys::is_readable(address)) return false;
  const std::uintptr_t page = address & ~std::uintptr_t{4095};
  readable_ = {page, own_stack_.contains(address) ? own_stack_.high : page + 4096};
  return true;
}

// Only frames that hang on the frame pointer ask for it. In the others the register holds anything.
std::uintptr_t Walker::frame_pointer() noexcept {
  const std::uintptr_t fp = word_at(at_.fp_slot);
  if (noted_fp_slot_ != at_.fp_slot) trace_.reads.note_link(at_.fp_slot, fp);
  noted_fp_slot_ = at_.fp_slot;
  return fp;
}

[[gnu::always_inline]] inline bool Walker::add_frame(Module* module, std::uint64_t address,
                                                     std::uint8_t mark) noexcept {
  if (module != nullptr && module->role == Role::tracker) return true;
  trace_.cut = !trace_.frames.push({module, address & ((1UL << 48) - 1), mark});
  return !trace_.cut;
}

bool Walker::step(const Rule& rule) noexcept {
  std::uintptr_t cfa = 0;
  const auto from = [&](Rule::Base base, std::int64_t offset) {
    return offset + (base == Rule::Base::cfa ? cfa : base == Rule::Base::sp ? at_.sp : frame_pointer());
  };
  cfa = from(rule.cfa_base, rule.cfa_offset);
  if (rule.cfa_is_stored) {
    if (!can_read(cfa)) return false;
    trace_.reads.note_link(cfa, word_at(cfa));
    cfa = word_at(cfa);
  }
  const bool interrupted = rule.kind == Rule::Kind::signal;
  const std::uintptr_t pc_slot = from(rule.pc_base, rule.pc_offset);
  const std::uintptr_t fp_slot = rule.fp_base == Rule::Base::none ? at_.fp_slot : from(rule.fp_base, rule.fp_offset);
  if ((cfa <= at_.sp && !interrupted) || !can_read(pc_slot) || (fp_slot != at_.fp_slot && !can_read(fp_slot))) {
    return false;
  }
  trace_.reads.note(pc_slot, word_at(pc_slot));
  // Everything looks a return address up at the byte before it, so an interrupted pc is moved past its first byte.
  at_ = {word_at(pc_slot) + (interrupted ? 1 : 0), cfa, fp_slot};
  return true;
}

// Generated code has no unwind table, and most of it keeps the frame pointer. What it holds may be anything, so it is
// followed only up the thread's own stack.
bool Walker::step_by_frame_pointer() noexcept {
  if (!own_stack_.contains(at_.sp)) return false;
  const std::uintptr_t fp = frame_pointer();
  if (fp < at_.sp || !own_stack_.contains(fp + 8)) return false;
  return step(Rule{.key = 0,
                   .cfa_offset = 16,
                   .pc_offset = -8,
                   .fp_offset = -16,
                   .kind = Rule::Kind::plain,
                   .cfa_base = Rule::Base::fp,
                   .pc_base = Rule::Base::cfa,
                   .fp_base = Rule::Base::cfa});
}

void Walker::walk(Continue go_on) noexcept {
  Module* module = nullptr;
  Extent extent{};
  Learning learning;
  while (at_.pc >= 4096 && at_.pc >> 48 == 0) {
    if (!extent.contains(at_.pc - 1)) {
      module = module_at(at_.pc - 1);
      extent = module != nullptr ? shared::load(module->extent) : Extent{};
    }
    const auto key = static_cast<std::uint32_t>(at_.pc - extent.start());
    const Rule rule = module != nullptr ? rule_for(*module, key, learning) : Rule{.kind = Rule::Kind::unknown};
    const std::size_t depth = trace_.frames.size();
    if (!add_frame(module, module != nullptr ? module->first_address + key : at_.pc, rule.mark)) return;
    if (go_on != nullptr && trace_.frames.size() > depth && !go_on(trace_.frames[depth])) return;

    const std::uintptr_t cfa = at_.sp + rule.cfa_offset;
    const std::uintptr_t pc_slot = cfa + rule.pc_offset;
    if (rule.is_simplest && readable_.contains(pc_slot)) [[likely]] {
      at_ = {word_at(pc_slot), cfa, rule.fp_base == Rule::Base::none ? at_.fp_slot : cfa + rule.fp_offset};
      trace_.reads.note(pc_slot, at_.pc);
    } else if (rule.kind == Rule::Kind::complex || (module == nullptr && is_bare_signal_return(at_.pc))) {
      return walk_with_libunwind();
    } else if (rule.kind == Rule::Kind::outermost ||
               !(rule.kind == Rule::Kind::unknown ? step_by_frame_pointer() : step(rule))) {
      // The entry points of the loader and libc have no table, and no caller either.
      trace_.cut = rule.kind == Rule::Kind::unknown && module != nullptr &&
                   (module->role == Role::library || module->role == Role::program);
      return;
    }
  }
}

// Adds the frames past the one where rules gave out.
void Walker::walk_with_libunwind() noexcept {
  trace_.reads.spoil();
  bool reached = false;
  bool interrupted = false;
  Learning learning;
  auto visit = [&](std::uintptr_t pc, std::uintptr_t sp) {
    if (!reached) {
      reached = sp == at_.sp;
      return true;
    }
    pc += std::exchange(interrupted, false) ? 1 : 0;
    Module* const module = module_at(pc - 1);
    if (module == nullptr) return add_frame(nullptr, pc, 0);
    const auto key = static_cast<std::uint32_t>(pc - module->extent.start());
    const Rule rule = rule_for(*module, key, learning);
    interrupted = rule.kind == Rule::Kind::signal;
    return add_frame(module, module->first_address + key, rule.mark);
  };
  unwind_fully(&visit, [](void* argument, std::uintptr_t pc, std::uintptr_t sp) {
    return (*static_cast<decltype(visit)*>(argument))(pc, sp);
  });
}

}  // namespace nmt::stack
