#include "track/exit_scan.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "base/fixed_list.h"
#include "base/seccomp.h"
#include "base/split.h"
#include "base/tables.h"
#include "options/options.h"
#include "record/leak_facts.h"
#include "stack/exports.h"
#include "stack/side_stack.h"
#include "track/environment.h"
#include "track/gate.h"
#include "track/lifecycle.h"
#include "track/record_file.h"

namespace nmt::track {
namespace {

constexpr int kFound = 1;
constexpr int kCouldNotTell = 2;

// Both are terminated.
constinit std::string_view g_command;
constinit std::string_view g_suppressions = "";
pid_t g_scanned_pid = 0;

bool is_missing(const Path& path) noexcept { return sys::File{path.c_str(), O_PATH}.error() == ENOENT; }

// In the bin beside the library's folder, or else on the PATH. Empty if it is in neither.
std::string_view find_command() noexcept {
  const stack::Module* const own = stack::module_at(reinterpret_cast<std::uintptr_t>(&find_command));
  Path path;
  if (own != nullptr) path << own->path;
  // The library may have been named through a link.
  const sys::File library{path.c_str(), O_PATH};
  FixedText<31> link;
  link << "/proc/self/fd/" << library.descriptor();
  std::array<char, 4096> real{};
  if (library && sys::call(SYS_readlinkat, AT_FDCWD, link.c_str(), real.data(), real.size() - 1) > 0) {
    path.truncate(0);
    path << real.data();
  }
  for (int level = 0; level < 2; ++level) path.truncate(path.view().rfind('/'));
  path << "/bin/nmt";
  for (std::string_view folders = environment::variable("PATH"); !path.view().starts_with('/') || is_missing(path);) {
    if (folders.empty()) return {};
    path.truncate(0);
    path << take_until(folders, ':') << "/nmt";
  }
  return tables::keep(path.view());
}

std::string_view find_suppressions() noexcept {
  const std::string_view given = settings().suppressions;
  std::array<char, 4096> directory{};
  Path path;
  if (!given.starts_with('/') && sys::call(SYS_getcwd, directory.data(), directory.size()) > 0) {
    path << directory.data() << '/';
  }
  path << given;
  if (is_missing(path)) {
    FixedText<1023> line;
    (line << "nmt: --suppressions ").append_printable(given) << ": there is no such file\n";
    sys::write_to_stderr(line.view());
    sys::call(SYS_exit_group, kCouldNotTell);
  }
  return tables::keep(path.view());
}

// Descendants may start in another directory. The last --suppressions counts.
void hand_down_suppressions() noexcept {
  for (char*& entry : environment::entries(environ)) {
    if (!environment::is_entry_of(entry, options::kOptionsVariable)) continue;
    FixedText<64 << 10> text;
    text << entry << " --suppressions ";
    for (const char character : g_suppressions) text << '\\' << character;
    const std::string_view kept = text.full() ? std::string_view{} : tables::keep(text.view());
    if (!kept.empty()) entry = const_cast<char*>(kept.data());
  }
}

// The frames that exit has built lie over dead ones, and their gaps hold stale pointers. Its caller's own end with the
// return address into exit, and the six registers that are saved next.
std::uintptr_t live_stack_from(const std::uintptr_t* frame) noexcept {
  constexpr std::size_t kSavedRegisters = 6;
  constexpr std::size_t kMostWords = 40;
  constexpr std::uintptr_t kExitBytes = 32;
  const auto exit_start = reinterpret_cast<std::uintptr_t>(stack::next_export("exit"));
  const std::uintptr_t* return_address = frame + 1;
  for (const std::uintptr_t* word = frame; word < frame + kMostWords; ++word) {
    if (!sys::is_readable(reinterpret_cast<std::uintptr_t>(word))) break;
    if (*word - exit_start - 1 < kExitBytes) {
      return_address = word;
      break;
    }
  }
  return reinterpret_cast<std::uintptr_t>(return_address - kSavedRegisters);
}

// The command runs as a grandchild. The process in between shares our memory and never execs, so the host gets no
// SIGCHLD and no descriptor, and its own wait() sees nothing.
class Scanner {
 public:
  Scanner(std::uintptr_t live_stack, bool prints) noexcept {
    thread_ << sys::call(SYS_gettid);
    live_stack_ << live_stack;
    arguments_ = {g_command.data(),
                  record::kScanAtExit.data(),
                  record_file::path().data(),
                  g_suppressions.data(),
                  prints ? record::kPrintLeaks.data() : "keep",
                  thread_.c_str(),
                  live_stack_.c_str(),
                  nullptr};
    // With the loader's variables or our options, the command would be tracked and scanned in its turn.
    for (char* const* entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
      const std::string_view text = *entry;
      if (text.starts_with("LD_") || text.starts_with(options::kOptionsVariable)) continue;
      if (environment_.size() < kMostVariables) environment_.push(*entry);
    }
    environment_.push(nullptr);
  }

  void run() noexcept {
    const SignalsBlocked blocked;
    // Under Yama, this lets our descendants trace us.
    sys::call(SYS_prctl, PR_SET_PTRACER, sys::call(SYS_getpid));
    start_and_wait(mediate, stacks_[0], 0);
  }

  bool succeeded() const noexcept { return status_ < kCouldNotTell && failure_.empty(); }
  bool found_leaks() const noexcept { return succeeded() && status_ == kFound; }
  // The result, or else why there is none.
  std::string_view answer() const noexcept { return failure_.empty() ? output_ : failure_.view(); }

 private:
  static constexpr std::size_t kMostVariables = 1024;
  struct alignas(16) Stack : std::array<std::byte, 16 << 10> {};

  void note_failure(std::string_view step, long error) noexcept {
    if (failure_.empty()) failure_ << step << g_command << ": " << strerrordesc_np(static_cast<int>(error));
  }

  int start_and_wait(int (*function)(void*), Stack& stack, int flags) noexcept {
    int wait_status = 0;
    const pid_t child = clone(function, stack.data() + stack.size(), CLONE_VM | flags, this);
    const long result = child < 0 ? -errno : sys::call(SYS_wait4, child, &wait_status, __WALL, 0);
    if (result < 0) note_failure("cannot start a process for ", -result);
    if (WIFSIGNALED(wait_status)) failure_ << "signal " << WTERMSIG(wait_status) << " ended the scan";
    return WEXITSTATUS(wait_status);
  }

  static int mediate(void* self) noexcept {
    Scanner& scanner = *static_cast<Scanner*>(self);
    // If the host ignores SIGCHLD, there would be no status to wait for.
    const std::array<std::uintptr_t, 4> default_action{};
    sys::call(SYS_rt_sigaction, SIGCHLD, default_action.data(), 0, sizeof(std::uint64_t));
    // The lowest free numbers are then those of the command's input and output.
    for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO}) sys::call(SYS_close, descriptor);
    for (int made = 0; made < 2; ++made) {
      const long result = sys::call(SYS_memfd_create, "nmt", 0);
      if (result < 0) return scanner.note_failure("cannot make a file for ", -result), 0;
    }
    scanner.status_ = scanner.start_and_wait(execute, scanner.stacks_[1], SIGCHLD);
    const long size = sys::call(SYS_lseek, STDOUT_FILENO, 0, SEEK_END);
    const long start = sys::call(SYS_mmap, 0, size, PROT_READ, MAP_PRIVATE, STDOUT_FILENO, 0);
    if (sys::failed(start)) return scanner.note_failure("there is no answer from ", ENODATA), 0;
    scanner.output_ = {reinterpret_cast<const char*>(start), static_cast<std::size_t>(size)};
    return 0;
  }

  static int execute(void* self) noexcept {
    Scanner& scanner = *static_cast<Scanner*>(self);
    const long result = sys::call(SYS_execve, g_command.data(), scanner.arguments_.data(), &scanner.environment_[0]);
    scanner.note_failure("cannot run ", -result);
    return kCouldNotTell;
  }

  std::array<Stack, 2> stacks_;
  FixedText<23> thread_;
  FixedText<23> live_stack_;
  std::array<const char*, 8> arguments_;
  FixedList<const char*, kMostVariables + 1> environment_;
  int status_ = kCouldNotTell;
  std::string_view output_;
  FixedText<511> failure_;
};

int give_up(std::string_view cause, bool prints) noexcept {
  const Visit visit;
  add_fact(record::kNoLeakScanFact, cause);
  FixedText<1023> line;
  if (prints) sys::write_to_stderr(((line << "nmt: no leak scan: ").append_printable(cause) << '\n').view());
  return kCouldNotTell;
}

// The command inherits the host's filters.
bool filters_allow_scan() noexcept {
  return seccomp::allows(SYS_clone, {CLONE_VM}) && seccomp::allows(SYS_clone, {CLONE_VM | SIGCHLD}) &&
         std::ranges::all_of(std::array{SYS_wait4, SYS_exit, SYS_execve, SYS_ptrace, SYS_process_vm_readv},
                             [](long number) { return seccomp::allows(number); });
}

// Zero, kFound or kCouldNotTell.
[[gnu::noinline]] int scan(std::uintptr_t live_stack, bool prints) noexcept {
  if (!filters_allow_scan()) return give_up("the process's seccomp filter forbids it", prints);
  if (g_command.empty()) return give_up("the nmt command is neither in ../bin from libnmt.so nor on the PATH", prints);
  if (!record_file::exists()) return give_up("the process has no record", prints);
  void* const memory = tables::allocate(sizeof(Scanner));
  if (memory == nullptr) return give_up("out of memory", prints);
  Scanner& scanner = *new (memory) Scanner{live_stack, prints};
  scanner.run();
  if (!scanner.succeeded()) return give_up(scanner.answer(), prints);
  const Visit visit;
  if (!add_fact(record::kLeaksFact, scanner.answer())) add_fact(record::kNoLeakScanFact, "the record is full");
  return scanner.found_leaks() ? kFound : 0;
}

bool has_reported_damage() noexcept {
  bool found = false;
  for_each_in_record<record::Fault>([&](const record::Fault& fault) {
    found |= fault.kind != record::FaultKind::none && fault.kind != record::FaultKind::limit;
  });
  return found;
}

}  // namespace

void prepare_exit_scan() noexcept {
  if (!settings().leaks) return;
  const Visit visit;
  stack::on_side_stack([&] {
    g_command = find_command();
    if (settings().suppressions.empty()) return;
    g_suppressions = find_suppressions();
    if (g_suppressions != settings().suppressions) hand_down_suppressions();
  });
}

[[gnu::noinline]] int scan_at_exit(int status) noexcept {
  // What the callers keep in registers is then saved at the top of this frame.
  __builtin_unwind_init();
  const bool is_inside = t_state != nullptr && t_state->busy;
  if (!settings().leaks || is_inside || !owns_record()) return status;
  if (shared::exchange(g_scanned_pid, header().process.pid) == header().process.pid) return status;
  const bool is_alone = !record_file::is_awaited();
  const int finding = scan(live_stack_from(static_cast<std::uintptr_t*>(__builtin_frame_address(0))), is_alone);
  if (!is_alone || !settings().error_exitcode) return status;
  if (finding == kFound || has_reported_damage()) return settings().error_exitcode.value_or(status);
  return status == 0 ? finding : status;
}

}  // namespace nmt::track
