// From what a user typed, a pid or a file, to a record. Everything here fails with an Error that says why.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "analysis/profile.h"

namespace nmt::analysis {

// /dev/shm/nmt-UID
std::string record_directory(uid_t user);

// Digits are a pid, unless only a file has that name.
Target find_target(std::string_view pid_or_file);

// Every record that we may read in the users' directories under /dev/shm.
std::vector<Target> list_targets();

// Whoever reads a target again and again passes the same symbolizer, made for target.root, each time.
Profile read_profile(const Target& target, std::shared_ptr<symbols::Symbolizer> symbolizer = {});

// Only the header: cheap, whatever the record's size.
Process read_process(const Target& target);

inline Profile open_profile(std::string_view pid_or_file) { return read_profile(find_target(pid_or_file)); }

}  // namespace nmt::analysis
