#include <fmt/core.h>

#include "analysis/python.h"
#include "analysis/record_io/read_parts.h"
#include "analysis/target.h"
#include "process/error.h"

namespace nmt::analysis {

namespace {

Profile read_figures(const RecordFile& file, const Target& target) {
  Profile profile{.target = target};
  read_life(file, profile);
  read_notes(file, profile);
  read_sites(file, profile);
  read_address_space(file, profile);
  measure_thread_stacks(file, profile);
  read_categories(file, profile);
  return profile;
}

}  // namespace

Profile read_profile(const Target& target, std::shared_ptr<symbols::Symbolizer> symbolizer) {
  const RecordFile file{target.path};
  Profile profile = read_figures(file, target);
  read_history(file, profile);

  if (!symbolizer) symbolizer = std::make_shared<symbols::Symbolizer>(target.root);
  if (profile.live_pid) symbolizer->add_spare(fmt::format("/proc/{}/exe", *profile.live_pid));
  read_stacks(file, profile, std::move(symbolizer));
  note_python_pools(profile);
  return profile;
}

Listing list_processes() {
  Listing listing;
  for (const Target& target : list_targets()) {
    try {
      Profile profile = read_figures(RecordFile{target.path}, target);
      listing.processes.push_back({target, std::move(profile.process), profile.total});
    } catch (const Error& error) {
      // A process that has just exited took its record with it.
      if (process::file_id(target.path)) listing.unreadable.emplace_back(error.what());
    }
  }
  std::ranges::sort(listing.processes, {}, [](const Overview& entry) { return entry.process.started_unix_ms; });
  return listing;
}

Process read_process(const Target& target) {
  Profile profile{.target = target};
  read_life(RecordFile{target.path}, profile);
  return profile.process;
}

}  // namespace nmt::analysis
