// The command's changes to records.
#pragma once

#include <string>

#include "analysis/profile.h"

namespace nmt::analysis {

// Writes the profile's record to `path`, which may be the record's own once its process is gone. The new file holds
// the profile's figures, facts and blind spots, and the names of all frames. Site ids stay what they were.
void save_record(const Profile& profile, const std::string& path);

// For whoever waited for the process: `wait_status` is waitpid's.
void record_end(const Target& target, int wait_status);

// `category` is a name, or "total". The host obeys from its next allocation on.
void set_ceiling(const Profile& profile, std::string_view category, record::Ceiling ceiling);

}  // namespace nmt::analysis
