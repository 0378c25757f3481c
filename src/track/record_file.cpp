#include "track/record_file.h"

#include <sys/resource.h>
#include <sys/stat.h>

#include <cstring>

#include "base/seccomp.h"
#include "base/sizes.h"
#include "base/system.h"
#include "record/location.h"
#include "track/arena.h"
#include "track/notice.h"

namespace nmt::track::record_file {
namespace {

struct Names {
  std::string_view pattern;
  Kinship kinship = Kinship::original;
  bool exists = false;
  bool is_in_output = false;
  bool is_listed = false;
  ino_t inode = 0;
  Path listed;  // in the user's directory: the file itself, or under -o a link to it
  Path output;
};
constinit Names g_names;

const Path& file_path() noexcept { return g_names.is_in_output ? g_names.output : g_names.listed; }

FixedText<1023> line_about(std::string_view start, std::string_view path, std::string_view cause) noexcept {
  FixedText<1023> line;
  (line << start).append_printable({path.data(), std::min<std::size_t>(path.size(), 800)}) << ": " << cause << '\n';
  return line;
}

Outcome give_up(std::string_view path, std::string_view cause) noexcept {
  notice::give_once(line_about("nmt: no record, so no reports; guards and ceilings still hold: ", path, cause).view());
  return Outcome::failed;
}

const char* words_for(long error) noexcept { return strerrordesc_np(static_cast<int>(error < 0 ? -error : error)); }

// The cause if the directory cannot be used, or null.
const char* make_directory(const Path& directory, uid_t user, struct stat& status) noexcept {
  const long made = sys::call(SYS_mkdirat, AT_FDCWD, directory.c_str(), 0700);
  // The host's umask is not meant for it.
  if (made == 0) sys::call(SYS_fchmodat, AT_FDCWD, directory.c_str(), 0700);
  if (sys::call(SYS_newfstatat, AT_FDCWD, directory.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
    return words_for(made != 0 ? made : ENOENT);
  }
  const bool is_private = S_ISDIR(status.st_mode) && status.st_uid == user && (status.st_mode & 022) == 0;
  return is_private ? nullptr : "another user owns it or can write to it";
}

// A sweep takes several calls for each record, and a build starts hundreds of processes a second. So the directory's
// access time holds the second of the last sweep and, as nanoseconds, the size that it left: on tmpfs, that counts the
// entries. Under `nmt run` they grow all the time, until it takes them.
void sweep_if_due(const Path& directory, uid_t user, struct stat status, bool is_supervised) noexcept {
  constexpr long kLargestSize = 1 << 20;
  const std::int64_t second = sys::unix_ms() / 1000;
  // Whoever lists the directory puts a real time there, whose nanoseconds are hardly ever so few.
  const bool has_not_grown = status.st_size <= status.st_atim.tv_nsec && status.st_atim.tv_nsec < kLargestSize;
  if (status.st_atim.tv_sec == second && (is_supervised || has_not_grown)) return;
  record::sweep_directory(user);
  sys::call(SYS_newfstatat, AT_FDCWD, directory.c_str(), &status, 0);
  const std::array<timespec, 2> times{{{second, status.st_size}, {0, UTIME_OMIT}}};
  sys::call(SYS_utimensat, AT_FDCWD, directory.c_str(), times.data(), 0);
}

enum class Occupant { nobody, this_process, live_process, dead_process, other_file };

Occupant occupant_of(const Path& path, const record::Process& self) noexcept {
  const sys::File file{path.c_str(), O_RDONLY | O_NONBLOCK};
  // Where a directory is in the way, making the file fails too, and says why.
  if (struct stat status{}; !file)
    return sys::call(SYS_newfstatat, AT_FDCWD, path.c_str(), &status, 0) == 0 ? Occupant::other_file : Occupant::nobody;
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
  struct stat status{};
  if (const char* cause = make_directory(listed, user, status)) return cause;
  sweep_if_due(listed, user, status, self.supervisor_pid != 0);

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

// Zero if the limit on the size of files leaves the record too little room.
std::size_t allowed_capacity(std::span<const std::byte> content) noexcept {
  const std::size_t wanted = reinterpret_cast<const record::Header*>(content.data())->capacity;
  const std::size_t allowed =
      round_down(std::min<std::uint64_t>(wanted, sys::limit_on(RLIMIT_FSIZE)), sys::page_size());
  return allowed < content.size() + (32 << 10) && allowed < wanted ? 0 : allowed;
}

long fill(int descriptor, std::span<const std::byte> content, std::size_t capacity) noexcept {
  // The host's umask is not meant for it.
  sys::call(SYS_fchmod, descriptor, 0600);
  long result = sys::call(SYS_ftruncate, descriptor, capacity);
  for (std::size_t done = 0; result >= 0 && done < content.size(); done += result) {
    result = sys::call(SYS_pwrite64, descriptor, content.data() + done, content.size() - done, done);
  }
  return std::min(result, 0L);
}

bool give_name(int nameless, const Path& path) noexcept {
  FixedText<31> source;
  source << "/proc/self/fd/" << nameless;
  return sys::call(SYS_linkat, AT_FDCWD, source.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

// Some file systems cannot share a mapping, and a failed MAP_FIXED may leave nothing behind.
long try_mapping(int descriptor) noexcept {
  const long page = sys::call(SYS_mmap, 0, 1, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  return sys::failed(page) ? page : sys::call(SYS_munmap, page, 1);
}

// The file gets its name only when it is whole and held, so nobody ever sees half a record.
long write_and_map(const Path& path, std::span<const std::byte> content, std::size_t capacity, int nameless) noexcept {
  Path draft = path;
  draft << '.' << sys::call(SYS_getpid) << ".new";
  remove_file(draft);
  const bool is_written = nameless >= 0 && give_name(nameless, draft);
  // Opened anew in either case: the parent may still share the nameless one, and would share the hold on it.
  const sys::File file{draft.c_str(), is_written ? O_RDWR | O_NOFOLLOW : O_RDWR | O_CREAT | O_EXCL};
  if (!file && !is_written) return file.error();
  record::hold(file.descriptor());
  long result = is_written ? -std::max(file.error(), 0) : fill(file.descriptor(), content, capacity);
  if (result == 0 && !is_written) result = try_mapping(file.descriptor());
  if (result == 0) result = rename_file(draft, path);
  if (result != 0) {
    remove_file(draft);
    return result;
  }
  struct stat status{};
  sys::call(SYS_fstat, file.descriptor(), &status);
  g_names.inode = status.st_ino;
  return arena::move_to_file(file.descriptor(), content.size(), capacity) ? 0 : ENOMEM;
}

// The cause if that fails, or null.
const char* move_into(const Path& path, std::span<const std::byte> content, int nameless) noexcept {
  const std::size_t capacity = allowed_capacity(content);
  if (capacity == 0) return "the file size limit (ulimit -f) is too low";
  const long error = write_and_map(path, content, capacity, nameless);
  return error != 0 ? words_for(error) : nullptr;
}

// The cause if the name of -o is not ours to take, or null.
const char* claim_output_name(const record::Process& self) noexcept {
  g_names.output.truncate(0);
  record::append_output_path(g_names.output, g_names.pattern, self.pid, g_names.kinship == Kinship::descendant);
  const Occupant occupant = occupant_of(g_names.output, self);
  if (occupant == Occupant::other_file) return "the file exists and is not an nmt record of this user";
  if (occupant == Occupant::nobody || occupant == Occupant::this_process) return nullptr;
  return keep_as_old(g_names.output, self) ? nullptr : "the older record cannot be kept under this name plus .old";
}

// Asked first, so that no half-made file stays behind.
bool filters_allow_making() noexcept {
  return std::ranges::all_of(std::array{SYS_getpid, SYS_geteuid, SYS_newfstatat, SYS_openat, SYS_fcntl, SYS_ftruncate,
                                        SYS_pwrite64, SYS_renameat, SYS_unlinkat, SYS_close},
                             [](long number) { return seccomp::allows(number); });
}

}  // namespace

void name(std::string_view pattern, Kinship kinship) noexcept {
  g_names.pattern = pattern;
  g_names.kinship = kinship;
}

Bequest::Bequest() noexcept {
  const std::string_view own = file_path().view();
  const std::size_t capacity = allowed_capacity(record_bytes());
  if (!g_names.exists || capacity == 0 || !filters_allow_making()) return;
  // A fork runs on the host's stack, which may be small.
  FixedText<255> directory;
  if ((directory << std::string_view{own.data(), own.rfind('/') + 1}).full()) return;
  file_.emplace(directory.c_str(), O_RDWR | O_TMPFILE);
  if (*file_ && fill(file_->descriptor(), record_bytes(), capacity) == 0) {
    size_ = record_bytes().size();
    capacity_ = capacity;
  } else {
    file_.reset();
  }
}

bool Bequest::become_record() const noexcept { return arena::move_to_file(descriptor(), size_, capacity_); }

Outcome create(std::span<const std::byte> content, int nameless) noexcept {
  if (!filters_allow_making()) return give_up("this process", "its seccomp filter forbids making one");
  const record::Process self = reinterpret_cast<const record::Header*>(content.data())->process;
  const char* not_listed = claim_listed_name(self);
  const bool has_output = !g_names.pattern.empty();
  const char* not_in_output = has_output ? claim_output_name(self) : nullptr;
  if (not_in_output != nullptr && g_names.kinship == Kinship::original) {
    sys::write_to_stderr(line_about("nmt: -o ", g_names.output.view(), not_in_output).view());
    return Outcome::refused;
  }
  if (has_output && not_in_output == nullptr) not_in_output = move_into(g_names.output, content, nameless);
  g_names.is_in_output = has_output && not_in_output == nullptr;

  if (!g_names.is_in_output) {
    if (not_listed == nullptr) not_listed = move_into(g_names.listed, content, nameless);
    if (not_listed != nullptr)
      return has_output ? give_up(g_names.output.view(), not_in_output) : give_up(g_names.listed.view(), not_listed);
    constexpr std::string_view kMoved = "nmt: the record is in /dev/shm instead, and goes at a clean exit: ";
    if (has_output) notice::give_once(line_about(kMoved, g_names.output.view(), not_in_output).view());
  } else if (not_listed == nullptr) {
    remove_file(g_names.listed);
    sys::call(SYS_symlinkat, g_names.output.c_str(), AT_FDCWD, g_names.listed.c_str());
  }
  g_names.exists = true;
  g_names.is_listed = not_listed == nullptr;
  return Outcome::made;
}

bool exists() noexcept { return g_names.exists; }
std::string_view path() noexcept { return file_path().view(); }

void disown() noexcept {
  g_names.exists = false;
  g_names.kinship = Kinship::descendant;
}

bool is_awaited() noexcept {
  const pid_t supervisor = header().process.supervisor_pid;
  return g_names.exists && supervisor != 0 && sys::call(SYS_kill, supervisor, 0) != -ESRCH;
}

void retire() noexcept {
  if (!g_names.exists || is_awaited()) return;
  if (g_names.is_listed) remove_file(g_names.listed);
  if (!g_names.is_in_output) return;
  const sys::File file{g_names.output.c_str(), O_WRONLY | O_NONBLOCK};
  struct stat status{};
  if (file && sys::call(SYS_fstat, file.descriptor(), &status) == 0 && status.st_ino == g_names.inode) {
    sys::call(SYS_ftruncate, file.descriptor(), arena::close());
  }
}

}  // namespace nmt::track::record_file
