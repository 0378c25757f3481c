#include "record/location.h"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

#include "base/fixed_list.h"
#include "base/system.h"

namespace nmt::record {
namespace {

struct flock whole_file() noexcept { return {.l_type = F_WRLCK, .l_whence = SEEK_SET}; }

bool process_exists(pid_t pid) noexcept { return pid > 0 && sys::call(SYS_kill, pid, 0) != -ESRCH; }

struct Remains {
  FixedText<39> name;
  std::int64_t found_dead_ms;
  std::int64_t started_ms;
  std::uint64_t bytes;

  // Of those that were found dead together, the one that lived longest has the most to tell.
  auto worth() const noexcept { return std::pair{found_dead_ms, -started_ms}; }
};

// The kernel notes no time of death, so the first sweep that finds a process dead puts its own time on the record's
// name. It is told from the time of a write by being a whole millisecond.
std::int64_t found_dead_ms(int directory, const char* name, const timespec& modified, std::int64_t now_ms) noexcept {
  constexpr long kMillisecond = 1'000'000;
  if (modified.tv_nsec % kMillisecond == 0) return modified.tv_sec * 1000 + modified.tv_nsec / kMillisecond;
  const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {now_ms / 1000, now_ms % 1000 * kMillisecond}}};
  sys::call(SYS_utimensat, directory, name, times.data(), AT_SYMLINK_NOFOLLOW);
  return now_ms;
}

// Keeps the worthiest remains that it is offered, within the bounds, and removes the others.
class Keeper {
 public:
  explicit Keeper(int directory) noexcept : directory_(directory) {}

  void remove(const char* name) const noexcept { sys::call(SYS_unlinkat, directory_, name, 0); }

  void offer(const Remains& remains) noexcept {
    kept_.push(remains);
    bytes_ += remains.bytes;
    while (kept_.size() > kKeptRecords || (kept_.size() > 1 && bytes_ > kKeptRecordBytes)) {
      Remains& least = *std::ranges::min_element(kept_, {}, &Remains::worth);
      remove(least.name.c_str());
      bytes_ -= least.bytes;
      least = kept_[kept_.size() - 1];
      kept_.truncate(kept_.size() - 1);
    }
  }

 private:
  int directory_;
  FixedList<Remains, kKeptRecords + 1> kept_;
  std::uint64_t bytes_ = 0;
};

void sweep_entry(int directory, const dirent64& entry, std::int64_t now_ms, Keeper& keeper) noexcept {
  const std::string_view name = entry.d_name;
  pid_t pid = 0;
  std::from_chars(name.begin(), name.end(), pid);
  if (pid <= 0 || name.size() >= 40 || name.find(".nmt") == std::string_view::npos) return;
  // The cheap test first, since every process that starts comes through here.
  if (!name.ends_with(".old") && process_exists(pid)) return;

  const sys::File file{entry.d_name, O_RDONLY | O_NONBLOCK, directory};
  if (file ? is_held(file.descriptor()) : file.error() != ENOENT) return;
  const std::optional<Process> process = file ? read_process(file.descriptor()) : std::nullopt;
  const bool ended_well = process && (process->state == State::exited || process->state == State::replaced);
  if (ended_well && process_exists(process->supervisor_pid)) return;
  if (!process || ended_well) return keeper.remove(entry.d_name);

  struct stat status{};
  sys::call(SYS_newfstatat, directory, entry.d_name, &status, AT_SYMLINK_NOFOLLOW);
  Remains remains{{},
                  found_dead_ms(directory, entry.d_name, status.st_mtim, now_ms),
                  process->started_unix_ms,
                  static_cast<std::uint64_t>(status.st_blocks) * 512};
  remains.name << name;
  keeper.offer(remains);
}

}  // namespace

void append_directory(Path& path, uid_t user) noexcept { path << kDirectoryPrefix << user; }

void append_default_path(Path& path, uid_t user, pid_t pid) noexcept {
  append_directory(path, user);
  path << '/' << pid << ".nmt";
}

void append_output_path(Path& path, std::string_view pattern, pid_t pid, bool is_descendant) noexcept {
  const bool names_pid = pattern.find("%p") != std::string_view::npos;
  for (std::size_t at = 0; (at = pattern.find("%p")) != std::string_view::npos; pattern.remove_prefix(at + 2)) {
    path << std::string_view{pattern.data(), at} << pid;
  }
  path << pattern;
  if (is_descendant && !names_pid) path << '.' << pid;
}

bool hold(int descriptor) noexcept {
  struct flock lock = whole_file();
  return sys::call(SYS_fcntl, descriptor, F_OFD_SETLK, &lock) == 0;
}

bool is_held(int descriptor) noexcept {
  struct flock lock = whole_file();
  return sys::call(SYS_fcntl, descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

std::optional<Process> read_process(int descriptor) noexcept {
  // Every version starts with the magic and the process.
  std::array<char, offsetof(Header, process) + sizeof(Process)> start{};
  const bool whole = sys::call(SYS_pread64, descriptor, start.data(), start.size(), 0) == std::ssize(start);
  if (!whole || !std::equal(kMagic.begin(), kMagic.end(), start.begin())) return std::nullopt;
  Process process{};
  std::memcpy(&process, &start[offsetof(Header, process)], sizeof process);
  return process;
}

void sweep_directory(uid_t user) noexcept {
  Path path;
  append_directory(path, user);
  const sys::File directory{path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW};
  struct stat status{};
  if (!directory || sys::call(SYS_fstat, directory.descriptor(), &status) != 0 || status.st_uid != user) return;

  Keeper keeper{directory.descriptor()};
  const std::int64_t now_ms = sys::unix_ms();
  alignas(dirent64) std::array<char, 4096> entries;
  for (long size = 0; (size = sys::call(SYS_getdents64, directory.descriptor(), entries.data(), entries.size())) > 0;) {
    for (long offset = 0; offset < size;) {
      const auto& entry = *reinterpret_cast<const dirent64*>(&entries[offset]);
      sweep_entry(directory.descriptor(), entry, now_ms, keeper);
      offset += entry.d_reclen;
    }
  }
}

}  // namespace nmt::record
