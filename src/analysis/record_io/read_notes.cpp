// What the host had to say: facts, faults, and what it could not see or keep.
#include <fmt/core.h>

#include <algorithm>

#include "analysis/record_io/read_parts.h"

namespace nmt::analysis {
namespace {

void read_facts(const RecordFile& file, Profile& profile) {
  file.view().for_each<record::Fact>([&](const record::Fact& fact) {
    if (shared::load(fact.ready) == 0) return;
    const std::string key = file.text(fact.key);
    std::string value = file.text(fact.value);
    if (key == record::Fact::kBlindSpot) {
      profile.add_blind_spot(std::move(value));
    } else {
      profile.facts[key] = std::move(value);
    }
  });
}

void read_faults(const RecordFile& file, Profile& profile) {
  file.view().for_each<record::Fault>([&](const record::Fault& fault) {
    const record::FaultKind kind = shared::load(fault.kind);
    if (kind == record::FaultKind::none) return;
    file.require(static_cast<std::size_t>(kind) < record::kFaultNames.size(), "a fault is of no known kind");
    profile.faults.push_back({kind, file.text(fault.summary), fault.address, fault.size, fault.offset,
                              fault.allocated_by, pending_stack(fault.found_by), pending_stack(fault.freed_by)});
  });
}

void explain_losses(const record::Losses& losses, Profile& profile) {
  const auto note = [&](std::uint64_t count, std::string_view consequence) {
    if (count != 0) profile.add_blind_spot(fmt::format("the record is full, so {}", consequence));
  };
  note(losses.stacks, "some allocations have no stack; the categories' figures are still exact");
  note(losses.regions, "some mappings are not listed, and what is reserved is too low");
  note(losses.spans, "some of the allocator's memory is not listed, and a scan for leaks or damage can miss it");
  note(losses.series, "some sites have no history, and their growth cannot be judged");
  if (losses.faults != 0) profile.add_blind_spot(fmt::format("{} more faults were reported than kept", losses.faults));
}

}  // namespace

void read_notes(const RecordFile& file, Profile& profile) {
  read_facts(file, profile);
  read_faults(file, profile);
  explain_losses(file.view().header().losses, profile);
  if (!profile.process.replaced) return;
  profile.add_blind_spot(
      "these figures are from before the end, which was not tracked: the process went on to a static or setuid "
      "program, or to one without LD_PRELOAD, or it exited by a bare system call");
}

}  // namespace nmt::analysis
