#include "analysis/family.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "analysis/record_io/record_file.h"
#include "analysis/record_io/save.h"
#include "base/system.h"
#include "process/error.h"
#include "process/identity.h"
#include "record/location.h"

namespace nmt::analysis {
namespace {

// Between an exec and the new program's start, nothing holds the record of a process that lives on.
bool has_ended(const ListedRecord& listed) {
  const record::Process& process = listed.process;
  return !listed.is_held && (process.state == record::State::exited || !process::start_ticks(process.pid));
}

}  // namespace

Family::Family(Wishes wishes)
    : wishes_(std::move(wishes)),
      started_monotonic_ms_(sys::monotonic_ms()),
      symbolizer_(std::make_shared<symbols::Symbolizer>("", symbols::Effort::without_system_lines)) {}

std::vector<ListedRecord> Family::own_records() const {
  std::vector<ListedRecord> records = list_records();
  std::erase_if(records, [&, supervisor = getpid()](const ListedRecord& listed) {
    return listed.process.supervisor_pid != supervisor || listed.process.started_monotonic_ms < started_monotonic_ms_;
  });
  return records;
}

std::optional<Profile> Family::settle(const Target& target, bool save, std::optional<int> wait_status) {
  std::optional<Profile> profile;
  try {
    if (!wishes_.profiles && !save) return profile;
    if (wait_status) record_end(target, *wait_status);
    profile = read_profile(target, symbolizer_);
    outcome_.damaged_blocks += std::ranges::count_if(profile->faults, &Fault::is_damage);
    if (wishes_.inspect) wishes_.inspect(*profile);
    if (save) save_record(*profile, target.path);
  } catch (const Error& error) {
    constexpr std::size_t kMostProblems = 3;
    if (outcome_.problems.size() < kMostProblems) outcome_.problems.emplace_back(error.what());
  }
  return profile;
}

void Family::note_child(Profile profile) {
  constexpr std::size_t kNotable = 3;
  ++outcome_.children;
  if (profile.process.replaced) {
    ++outcome_.untracked_children;
    return;
  }
  std::vector<Overview>& notable = outcome_.notable_children;
  notable.push_back({profile.target, profile.process, profile.total});
  std::ranges::sort(notable, std::greater{}, [](const Overview& child) {
    return std::pair{child.process.state == State::killed, child.total.peak_bytes};
  });
  notable.resize(std::min(notable.size(), kNotable));
  std::optional<Profile>& largest = outcome_.largest_child;
  if (!largest || profile.total.peak_bytes > largest->total.peak_bytes) largest = std::move(profile);
}

bool Family::collect_children(const std::vector<ListedRecord>& records, pid_t command) {
  bool any = false;
  outcome_.still_running.clear();
  for (const ListedRecord& listed : records) {
    const record::Process& process = listed.process;
    if (process.pid == command || kept_.contains({process.pid, process.started_monotonic_ms})) continue;
    any = true;
    if (!has_ended(listed)) {
      outcome_.still_running.push_back(process.pid);
      continue;
    }
    if (auto profile = settle(listed.target(), !wishes_.output.empty())) note_child(std::move(*profile));
    if (process.state == record::State::running) {
      kept_.emplace(process.pid, process.started_monotonic_ms);
    } else {
      unlink(listed.path.c_str());
    }
  }
  return any;
}

bool Family::collect_children(pid_t command) { return collect_children(own_records(), command); }

void Family::collect_command(const std::vector<ListedRecord>& records, pid_t command, int wait_status) {
  // A process that changed its user before an exec has a record under each.
  std::vector<ListedRecord> own;
  std::ranges::copy_if(records, std::back_inserter(own),
                       [&](const auto& listed) { return listed.process.pid == command; });
  if (own.empty() && !wishes_.output.empty()) {
    // Without a usable /dev/shm there is no link to it.
    Path path;
    record::append_output_path(path, wishes_.output, command, false);
    const std::optional<ListedRecord> unlisted = look_at_record(path.c_str(), command);
    if (unlisted && unlisted->process.started_monotonic_ms >= started_monotonic_ms_) own.push_back(*unlisted);
  }
  if (own.empty()) return;
  const ListedRecord& last =
      *std::ranges::max_element(own, {}, [](const auto& r) { return r.process.started_monotonic_ms; });

  const bool killed = WIFSIGNALED(wait_status);
  const bool keep = killed || !wishes_.output.empty();
  outcome_.command = settle(last.target(), keep, wait_status);
  for (const ListedRecord& listed : own) {
    const bool is_in_directory = listed.path.starts_with(record::kDirectoryPrefix);
    if (is_in_directory && (!killed || &listed != &last)) unlink(listed.path.c_str());
  }
}

RunOutcome Family::finish(pid_t command, int wait_status) {
  const std::vector<ListedRecord> records = own_records();
  collect_children(records, command);
  collect_command(records, command, wait_status);
  if (WIFSIGNALED(wait_status) || !kept_.empty()) record::sweep_directory(geteuid());
  return std::move(outcome_);
}

}  // namespace nmt::analysis
