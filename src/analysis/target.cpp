#include "analysis/target.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "process/error.h"
#include "process/files.h"
#include "process/identity.h"
#include "process/mappings.h"
#include "record/location.h"

namespace nmt::analysis {
namespace {

std::optional<pid_t> as_pid(std::string_view text) {
  pid_t pid = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), pid);
  return error == std::errc{} && end == text.end() && pid > 0 ? std::optional{pid} : std::nullopt;
}

// Anyone can make a directory in /dev/shm, so one counts only if its owner is the user that it is named after. A
// container may number its users differently; there, a record has to name the process that was asked about.
std::vector<std::string> record_directories(const std::string& root) {
  const std::string parent = root + process::directory_of(record::kDirectoryPrefix);
  std::vector<std::string> directories;
  for (const std::string& name : process::list_directory(parent)) {
    const std::string path = fmt::format("{}/{}", parent, name);
    struct stat status{};
    if (path.starts_with(root + std::string{record::kDirectoryPrefix}) && lstat(path.c_str(), &status) == 0 &&
        S_ISDIR(status.st_mode) && (!root.empty() || path == record_directory(status.st_uid))) {
      directories.push_back(path);
    }
  }
  return directories;
}

std::vector<ListedRecord> records_under(const std::string& root, std::optional<pid_t> only) {
  std::vector<ListedRecord> records;
  for (const std::string& directory : record_directories(root)) {
    for (const std::string& name : process::list_directory(directory)) {
      // PID.nmt, PID.nmt.old, or PID-1.nmt where containers share the directory. A draft ends in .new.
      const std::optional<pid_t> pid = as_pid(std::string_view{name}.substr(0, name.find_first_of("-.")));
      if (!pid || pid != only.value_or(*pid) || name.ends_with(".new")) continue;
      std::string path = fmt::format("{}/{}", directory, name);
      // The kernel would follow the link to an -o file from our root.
      if (const auto link = root.empty() ? std::nullopt : process::link_text(path)) path = root + *link;
      if (auto listed = look_at_record(std::move(path), *pid)) records.push_back(std::move(*listed));
    }
  }
  return records;
}

// The record of a running process that has its own pids or its own files.
std::optional<Target> record_in_container(pid_t pid) {
  const std::optional<pid_t> own_pid = process::is_contained(pid) ? process::own_pid(pid) : std::nullopt;
  if (!own_pid) return std::nullopt;
  const std::string root = fmt::format("/proc/{}/root", pid);
  // It may have made its record before it changed its root.
  for (const std::string& place : {root, std::string{}}) {
    for (const ListedRecord& listed : records_under(place, own_pid)) {
      if (listed.is_held && process::maps_file(pid, listed.path)) return Target{listed.path, root, pid};
    }
  }
  return std::nullopt;
}

std::optional<Target> newest_record_of(pid_t pid) {
  std::optional<Target> newest;
  std::int64_t newest_start = INT64_MIN;
  const std::optional<std::uint64_t> ticks = process::start_ticks(pid);
  for (const ListedRecord& listed : list_records(pid)) {
    // The pid may have passed to another process since.
    const bool is_of_another = ticks && listed.process.start_ticks != 0 && *ticks != listed.process.start_ticks;
    if (is_of_another || listed.process.started_unix_ms <= newest_start) continue;
    newest = listed.target();
    newest_start = listed.process.started_unix_ms;
  }
  return newest;
}

[[noreturn]] void refuse_pid(pid_t pid) {
  struct stat status{};
  if (!process::start_ticks(pid) || stat(fmt::format("/proc/{}", pid).c_str(), &status) != 0) {
    fail("there is no process {}, and none left a record under that pid; see `nmt ls`", pid);
  }
  if (geteuid() != 0 && status.st_uid != geteuid()) {
    fail("process {} belongs to uid {}, and records are private; ask as that user, or as root", pid, status.st_uid);
  }
  fail("process {} is not tracked; start it with `nmt run -- COMMAND`, or with LD_PRELOAD=libnmt.so", pid);
}

}  // namespace

std::string record_directory(uid_t user) {
  Path path;
  record::append_directory(path, user);
  return path.c_str();
}

Target find_target(std::string_view pid_or_file) {
  Target file{std::string{pid_or_file}};
  const std::optional<pid_t> pid = as_pid(pid_or_file);
  if (!pid) return file;
  if (std::optional<Target> target = record_in_container(*pid)) return *target;
  if (std::optional<Target> target = newest_record_of(*pid)) return *target;
  if (access(file.path.c_str(), F_OK) != 0) refuse_pid(*pid);
  return file;
}

Target ListedRecord::target() const { return {process::real_path(path).value_or(path)}; }

std::optional<ListedRecord> look_at_record(std::string path, pid_t pid) {
  const process::Descriptor file = process::open_file(path, O_RDONLY | O_NONBLOCK);
  // The lock before the state: a process that exits in between must not look killed.
  const bool is_held = file && record::is_held(file.get());
  const std::optional<record::Process> process = file ? record::read_process(file.get()) : std::nullopt;
  if (!process || process->pid != pid) return std::nullopt;
  return ListedRecord{std::move(path), *process, is_held};
}

std::vector<ListedRecord> list_records(std::optional<pid_t> only) { return records_under("", only); }

std::vector<Target> list_targets() {
  std::vector<Target> targets;
  std::set<std::optional<process::FileId>> contained;
  for (const std::string& name : process::list_directory("/proc")) {
    const std::optional<pid_t> pid = as_pid(name);
    const std::optional<Target> target = pid ? record_in_container(*pid) : std::nullopt;
    if (target && contained.insert(process::file_id(target->path)).second) targets.push_back(*target);
  }
  for (const ListedRecord& listed : list_records()) {
    if (!contained.contains(process::file_id(listed.path))) targets.push_back(listed.target());
  }
  return targets;
}

}  // namespace nmt::analysis
