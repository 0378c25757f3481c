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

// A record by its name in /dev/shm, of which only the start has been read, and nothing checked.
struct ListedRecord {
  std::string path;  // can be a link to where -o put it
  record::Process process;
  bool is_held;

  Target target() const;
};

// Nothing unless the file is a record of that pid: a link can outlive its record, and lead to a later one.
std::optional<ListedRecord> look_at_record(std::string path, pid_t pid);
std::vector<ListedRecord> list_records(std::optional<pid_t> only = {});

// Every record that we may read in the users' directories under /dev/shm, and those of containers that run.
std::vector<Target> list_targets();

// Whoever reads a target again and again passes the same symbolizer, made for target.root, each time.
Profile read_profile(const Target& target, std::shared_ptr<symbols::Symbolizer> symbolizer = {});

struct Overview {
  Target target;
  Process process;
  Usage total;

  pid_t pid() const { return target.pid.value_or(process.pid); }
};

struct Listing {
  std::vector<Overview> processes;      // oldest first
  std::vector<std::string> unreadable;  // why some records are left out
};

Listing list_processes();

// Only the header: cheap, whatever the record's size.
Process read_process(const Target& target);

inline Profile open_profile(std::string_view pid_or_file) { return read_profile(find_target(pid_or_file)); }

}  // namespace nmt::analysis
