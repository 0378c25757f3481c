#include "track/damage.h"

#include "base/system.h"
#include "stack/side_stack.h"
#include "track/arena.h"
#include "track/categories.h"
#include "track/fault_report.h"
#include "track/lifecycle.h"
#include "track/origin.h"
#include "track/quarantine.h"

namespace nmt::track {
namespace {

using record::FaultKind;

FixedText<255> summarise(const Damage& damage) noexcept {
  FixedText<255> text;
  const Hex address{damage.block.address()};
  if (damage.header.site() == record::SiteId::none) {
    if (damage.kind == FaultKind::underflow) {
      return text << "a block of about " << damage.header.size() << " bytes at 0x" << address
                  << " is damaged before its start; its header, which named its stack, is overwritten";
    }
    const char* const place = t_own_stack.contains(address.value)            ? "is on this thread's stack"
                              : stack::module_at(address.value) != nullptr   ? "is a global"
                              : backend::owns(round_down(address.value, 16)) ? "is no block, or one freed long ago"
                                                                             : "did not come from malloc";
    return text << "0x" << address << ' ' << place;
  }
  if (damage.kind == FaultKind::invalid_free) text << "the pointer is " << damage.offset << " bytes into ";
  const bool was_freed = damage.kind == FaultKind::invalid_free && (damage.header.state() & record::kFreed) != 0;
  text << (was_freed ? "a freed " : "a ") << damage.header.size() << "-byte block at 0x" << address << " (category "
       << name_of(at(damage.header.site()).category) << ')';
  switch (damage.kind) {
    case FaultKind::overflow: return text << " is damaged past its end, at offset " << damage.offset;
    case FaultKind::underflow: return text << " is damaged before its start, at offset " << damage.offset;
    case FaultKind::write_after_free: return text << " was written at offset " << damage.offset << " after its free";
    case FaultKind::double_free: return text << " is freed already";
    default: return text;
  }
}

// The 16-byte step that holds the damage, after the one before it.
void add_hex_dump(FaultReport& report, const Damage& damage) noexcept {
  const std::uintptr_t damaged = damage.block.address() + damage.offset;
  for (const std::uintptr_t row : {round_down(damaged, 16) - 16, round_down(damaged, 16)}) {
    if (!backend::owns(row) || !sys::is_readable(row)) continue;
    const std::span<const unsigned char> bytes{reinterpret_cast<const unsigned char*>(row), 16};
    FixedText<127> line;
    line << Hex{row, 12} << ' ';
    for (const unsigned char& byte : bytes) {
      const auto address = reinterpret_cast<std::uintptr_t>(&byte);
      line << (address == damaged ? '[' : address == damaged + 1 && address != row ? ']' : ' ') << Hex{byte, 2};
    }
    line << (row + 15 == damaged ? "] " : "  ");
    for (const unsigned char byte : bytes) line << (byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '.');
    report.add_line(line.view());
  }
}

std::string_view advice_for(const Damage& damage) noexcept {
  const bool is_guard = damage.kind == FaultKind::overflow || damage.kind == FaultKind::underflow;
  if (is_guard && settings().verify_interval == 0) {
    return "The bad write came before this check. To catch it sooner, add --verify-interval 1000.";
  }
  if (damage.kind == FaultKind::double_free && !has_quarantine()) {
    return "To see the first free too, add --quarantine 64m.";
  }
  return {};
}

}  // namespace

void report_damage(ThreadState& thread, const stack::Caller& caller, const Damage& damage) noexcept {
  capture_stack(thread, caller);
  stack::on_side_stack([&] {
    const FixedText<255> summary = summarise(damage);
    FaultReport report{damage.kind, summary.view()};
    const record::SiteId site = damage.header.site();
    report.details() = {.address = damage.block.address(),
                        .size = damage.header.size(),
                        .offset = damage.offset,
                        .allocated_by = site,
                        .freed_by = damage.freed_by};
    add_hex_dump(report, damage);
    if (site != record::SiteId::none) report.add_stack("allocated by", at(site).stack);
    if (damage.suspect != record::SiteId::none) {
      report.add_stack("the block before it is damaged past its end, so it may be the cause; it was allocated by",
                       at(damage.suspect).stack);
    }
    if (damage.freed_by) report.add_stack("freed by", damage.freed_by);
    report.add_current_stack("found by", thread);
    if (const std::string_view advice = advice_for(damage); !advice.empty()) report.add_line(advice);
    report.send();
  });
  if (settings().on_corruption == options::OnCorruption::abort) abort_host(thread);
}

bool examine(ThreadState& thread, const stack::Caller& caller, Block block) noexcept {
  const Diagnosis diagnosis = diagnose(block);
  if (const std::optional<Damage>& damage = diagnosis.damage) {
    report_damage(thread, caller, *damage);
    if (damage->kind == FaultKind::overflow) damage->block.mark_reported(damage->header);
    if (damage->kind == FaultKind::double_free) mark_double_free_reported(*damage);
    if (diagnosis.header) block.mark_reported(*diagnosis.header);
  }
  return diagnosis.header.has_value();
}

}  // namespace nmt::track
