#include "track/record_file.h"

#include <sys/resource.h>
#include <sys/stat.h>

#include <cstring>

#include "base/sizes.h"
#include "base/system.h"
#include "record/location.h"
#include "track/arena.h"

namespace nmt::track::record_file {
namespace {

struct Names {
  std::string_view pattern;
  bool is_descendant = false;
  bool exists = false;
  bool is_listed = false;
  ino_t inode = 0;
  Path listed;  // in the user's directory: the file itself, or under -o a link to it
  Path output;
};
constinit Names g_names;

const Path& file_path() noexcept { return g_names.pattern.empty() ? g_names.listed : g_names.output; }

Outcome give_up(Outcome outcome, std::string_view path, std::string_view cause) noexcept {
  FixedText<1023> line;
  line << (outcome == Outcome::refused ? "nmt: -o "
                                       : "nmt: no record, so no reports; guards and ceilings still hold: ");
  line.append_printable({path.data(), std::min<std::size_t>(path.size(), 800)}) << ": " << cause << '\n';
  sys::write_to_stderr(line.view());
  return outcome;
}

const char* words_for(long error) noexcept { return strerrordesc_np(static_cast<int>(error < 0 ? -error : error)); }

// The cause if the directory cannot be used, or null.
const char* make_directory(const Path& directory, uid_t user) noexcept {
  const long made = sys::call(SYS_mkdirat, AT_FDCWD, directory.c_str(), 0700);
  struct stat status {};
  if (sys::call(SYS_newfstatat, AT_FDCWD, directory.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
    return words_for(made != 0 ? made : ENOENT);
  }
  const bool is_private = S_ISDIR(status.st_mode) && status.st_uid == user && (status.st_mode & 022) == 0;
  return is_private ? nullptr : "another user owns it or can write to it";
}

enum class Occupant { nobody, this_process, live_process, dead_process, other_file };

Occupant occupant_of(const Path& path, const record::Process& self) noexcept {
  const sys::File file{path.c_str(), O_RDONLY | O_NONBLOCK};
  if (!file) return file.error() == ENOENT || file.error() == ENOTDIR ? Occupant::nobody : Occupant::other_file;
  const auto process = record::read_process(file.descriptor());
  if (!process) return Occupant::other_file;
  if (record::is_held(file.descriptor())) return Occupant::live_process;
  // Without /proc the start time is unknown, and only the mark of an exec tells.
  const bool same_start =
      self.start_ticks != 0 ? process->start_ticks == self.start_ticks : process->state == record::State::replaced;
  return process->pid == self.pid && same_start ? Occupant::this_process : Occupant::dead_process;
}

long rename_file(const Path& from, const Path& to) noexcept {
  return sys::call(SYS_renameat, AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str());
}
void remove_file(const Path& path) noexcept { sys::call(SYS_unlinkat, AT_FDCWD, path.c_str(), 0); }

// A restart must not erase the evidence. False if that would cost some other file.
bool keep_as_old(const Path& path, const record::Process& self) noexcept {
  Path old = path;
  old << ".old";
  return occupant_of(old, self) != Occupant::other_file && rename_file(path, old) == 0;
}

// Containers that share /dev/shm can have the same pid, so the later process takes PID-1.nmt.
const char* claim_listed_name(const record::Process& self) noexcept {
  const auto user = static_cast<uid_t>(sys::call(SYS_geteuid));
  Path& listed = g_names.listed;
  listed.truncate(0);
  record::append_directory(listed, user);
  if (const char* cause = make_directory(listed, user)) return cause;
  record::sweep_directory(user);

  listed.truncate(0);
  record::append_default_path(listed, user, self.pid);
  const std::size_t stem = listed.view().rfind('.');
  Occupant occupant{};
  for (int suffix = 1; (occupant = occupant_of(listed, self)) == Occupant::live_process; ++suffix) {
    listed.truncate(stem);
    listed << '-' << suffix << ".nmt";
  }
  if (occupant == Occupant::dead_process) keep_as_old(listed, self);
  return nullptr;
}

std::size_t allowed_capacity(std::size_t wanted) noexcept {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  sys::call(SYS_prlimit64, 0, RLIMIT_FSIZE, 0, &limit);
  return round_down(std::min<std::uint64_t>(wanted, limit.rlim_cur), sys::page_size());
}

// The file gets its name only when it is whole and held, so nobody ever sees half a record.
long write_and_map(const Path& path, std::span<const std::byte> content, std::size_t capacity) noexcept {
  Path draft = path;
  draft << '.' << sys::call(SYS_getpid) << ".new";
  remove_file(draft);
  const sys::File file{draft.c_str(), O_RDWR | O_CREAT | O_EXCL};
  if (!file) return file.error();
  record::hold(file.descriptor());
  long result = sys::call(SYS_ftruncate, file.descriptor(), capacity);
  for (std::size_t done = 0; result >= 0 && done < content.size(); done += result) {
    result = sys::call(SYS_pwrite64, file.descriptor(), content.data() + done, content.size() - done, done);
  }
  // Some file systems cannot share a mapping, and a failed MAP_FIXED may leave nothing behind.
  if (result >= 0) result = sys::call(SYS_mmap, 0, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
  if (!sys::failed(result)) {
    sys::call(SYS_munmap, result, 1);
    result = rename_file(draft, path);
  }
  if (result != 0) {
    remove_file(draft);
    return result;
  }
  struct stat status {};
  sys::call(SYS_fstat, file.descriptor(), &status);
  g_names.inode = status.st_ino;
  return arena::move_to_file(file.descriptor(), content, capacity) ? 0 : ENOMEM;
}

}  // namespace

void name(std::string_view pattern, bool is_descendant) noexcept {
  g_names.pattern = pattern;
  g_names.is_descendant = is_descendant;
}

Outcome create(std::span<const std::byte> content) noexcept {
  if (sys::is_sandboxed()) return give_up(Outcome::failed, "this process", "it has a seccomp filter");
  const auto& blank = *reinterpret_cast<const record::Header*>(content.data());
  const record::Process self = blank.process;
  const char* const not_listed = claim_listed_name(self);
  const bool has_output = !g_names.pattern.empty();
  if (not_listed != nullptr && !has_output) return give_up(Outcome::failed, g_names.listed.view(), not_listed);

  if (has_output) {
    g_names.output.truncate(0);
    record::append_output_path(g_names.output, g_names.pattern, self.pid, g_names.is_descendant);
    const Occupant occupant = occupant_of(g_names.output, self);
    const bool is_free = occupant == Occupant::nobody || occupant == Occupant::this_process;
    if (!is_free && (occupant == Occupant::other_file || !keep_as_old(g_names.output, self))) {
      return give_up(g_names.is_descendant ? Outcome::failed : Outcome::refused, g_names.output.view(),
                     occupant == Occupant::other_file ? "the file exists and is not an nmt record"
                                                      : "the older record cannot be kept under this name plus .old");
    }
  }
  const std::size_t capacity = allowed_capacity(blank.capacity);
  if (capacity < content.size() + (32 << 10) && capacity < blank.capacity) {
    return give_up(Outcome::failed, file_path().view(), "the file size limit (ulimit -f) is too low");
  }
  if (const long error = write_and_map(file_path(), content, capacity)) {
    return give_up(Outcome::failed, file_path().view(), words_for(error));
  }
  g_names.exists = true;
  g_names.is_listed = not_listed == nullptr;
  if (has_output && g_names.is_listed) {
    remove_file(g_names.listed);
    sys::call(SYS_symlinkat, g_names.output.c_str(), AT_FDCWD, g_names.listed.c_str());
  }
  return Outcome::made;
}

bool exists() noexcept { return g_names.exists; }
std::string_view path() noexcept { return file_path().view(); }

void disown() noexcept {
  g_names.exists = false;
  g_names.is_descendant = true;
}

void retire() noexcept {
  if (!g_names.exists || sys::is_sandboxed()) return;
  const pid_t supervisor = header().process.supervisor_pid;
  if (supervisor != 0 && sys::call(SYS_kill, supervisor, 0) == 0) return;
  if (g_names.is_listed) remove_file(g_names.listed);
  if (g_names.pattern.empty()) return;
  const sys::File file{g_names.output.c_str(), O_WRONLY | O_NONBLOCK};
  struct stat status {};
  if (file && sys::call(SYS_fstat, file.descriptor(), &status) == 0 && status.st_ino == g_names.inode) {
    sys::call(SYS_ftruncate, file.descriptor(), arena::close());
  }
}

}  // namespace nmt::track::record_file
