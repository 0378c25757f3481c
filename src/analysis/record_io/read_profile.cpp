#include <fmt/core.h>

#include "analysis/record_io/read_parts.h"
#include "analysis/target.h"

namespace nmt::analysis {

Profile read_profile(const Target& target, std::shared_ptr<symbols::Symbolizer> symbolizer) {
  const RecordFile file{target.path};
  Profile profile{.target = target};
  read_life(file, profile);
  read_notes(file, profile);
  read_sites(file, profile);
  read_address_space(file, profile);
  read_categories(file, profile);
  read_history(file, profile);

  if (!symbolizer) symbolizer = std::make_shared<symbols::Symbolizer>(target.root);
  if (profile.live_pid) symbolizer->add_spare(fmt::format("/proc/{}/exe", *profile.live_pid));
  read_stacks(file, profile, std::move(symbolizer));
  return profile;
}

Process read_process(const Target& target) {
  Profile profile{.target = target};
  read_life(RecordFile{target.path}, profile);
  return profile.process;
}

}  // namespace nmt::analysis
