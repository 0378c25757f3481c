#include "track/lifecycle.h"

#include <charconv>

#include "base/tables.h"
#include "options/options.h"
#include "stack/linkage.h"
#include "stack/side_stack.h"
#include "track/accounts.h"
#include "track/categories.h"
#include "track/children.h"
#include "track/debugging.h"
#include "track/environment.h"
#include "track/gate.h"
#include "track/notice.h"
#include "track/origin.h"
#include "track/other_heaps.h"
#include "track/quarantine.h"
#include "track/record_file.h"
#include "track/thread_stacks.h"
#include "track/whereabouts.h"

namespace nmt::track {
namespace {

constexpr std::size_t kLongestCommand = 16 << 10;

constinit Lock g_start_lock;
bool g_started = false;
constinit std::string_view g_record_owner;

[[noreturn]] void refuse_to_start(std::string_view subject = {}, std::string_view cause = {}) noexcept {
  FixedText<1023> line;
  if (!cause.empty()) sys::write_to_stderr((line << "nmt: " << subject << ": " << cause << '\n').view());
  for (;;) sys::call(SYS_exit_group, 2);
}

void describe_process() noexcept {
  record::Process& process = header().process;
  process = {.pid = static_cast<pid_t>(sys::call(SYS_getpid)),
             .parent_pid = static_cast<pid_t>(sys::call(SYS_getppid)),
             .status = -1,
             .level = settings().level,
             .started_unix_ms = sys::unix_ms(),
             .started_monotonic_ms = sys::monotonic_ms(),
             .start_ticks = environment::start_ticks()};
  const std::string_view supervisor = environment::variable(options::kSupervisorVariable);
  std::from_chars(supervisor.begin(), supervisor.end(), process.supervisor_pid);
  FixedText<kLongestCommand> command;
  for (const char* argument : environment::arguments()) command << (argument != nullptr ? argument : "") << '\0';
  process.command = keep_text(command.view());
  note_whereabouts();
}

record::Category category_or_refuse(std::string_view name) noexcept {
  const auto category = category_named(name);
  if (!category) refuse_to_start(name, "there can be 64 categories at most");
  return *category;
}

void apply_settings() noexcept {
  for (const options::CategoryRule& rule : settings().rules) category_or_refuse(rule.category);
  for (const options::Limit& limit : settings().limits) {
    (limit.category == options::kTotal ? header().total : account_of(category_or_refuse(limit.category))).ceiling =
        limit.ceiling;
  }
}

// The owner is "PID:START:PATTERN:" and then the pattern made absolute, so that it holds after a chdir and an exec.
void name_record() noexcept {
  const std::string_view pattern = settings().output;
  if (pattern.empty()) return;
  FixedText<63> self;
  self << header().process.pid << ':' << header().process.start_ticks << ':';
  std::string_view owner = environment::variable(options::kOwnerVariable);
  const auto after_process = [](std::string_view text) {
    for (int field = 0; field < 2; ++field) text.remove_prefix(text.find(':') + 1);
    return text;
  };
  FixedText<3 * 4096> claim;
  claim << pattern << ':';
  const bool is_original = !after_process(owner).starts_with(claim.view());
  if (is_original) {
    std::array<char, 4096> directory{};
    claim.truncate(0);
    claim << self.view() << pattern << ':';
    if (!pattern.starts_with('/') && sys::call(SYS_getcwd, directory.data(), directory.size()) > 0) {
      claim << directory.data() << '/';
    }
    owner = (claim << pattern).view();
  }
  g_record_owner = tables::keep(owner);
  std::string_view absolute = after_process(g_record_owner);
  absolute.remove_prefix(std::min(pattern.size() + 1, absolute.size()));
  using enum record_file::Kinship;
  record_file::name(absolute, is_original                               ? original
                              : g_record_owner.starts_with(self.view()) ? same_after_exec
                                                                        : descendant);
}

// False if there is not enough memory.
bool start_parts(std::string_view options) noexcept {
  const std::string_view kept = tables::keep(options);
  const options::Error error = options::parse_text({const_cast<char*>(kept.data()), kept.size()}, g_settings);
  if (!error.empty()) refuse_to_start(options::kOptionsVariable, error.view());
  if (!arena::start(settings().record_size)) return false;

  header().magic = record::kMagic;
  header().version = record::kVersion;
  tables::observe(
      [](std::uintptr_t start, std::size_t size) noexcept { add_span(record::Span::Use::tables, start, size); },
      header().table_bytes);
  describe_process();
  start_categories();
  apply_settings();
  if (!backend::start()) return false;
  start_sites();
  start_origins();
  name_record();
  if (record_file::create(record_bytes()) == record_file::Outcome::refused) refuse_to_start();
  if (sys::call(SYS_gettid) == header().process.pid) t_own_stack = environment::main_stack();
  return start_gate(is_debugging() || has_quarantine() || settings().leaks);
}

// False if there is not enough memory.
template <class Steps>
bool start_on_side_stack(Steps steps) noexcept {
  sys::note_stderr();
  notice::inherit();
  bool started = false;
  if (stack::start_side_stack()) stack::on_side_stack([&] { started = steps(); });
  shared::store(g_started, started);
  return started;
}

}  // namespace

void start(std::string_view options) noexcept {
  const Exclusive exclusive{g_start_lock};
  if (!g_started && !start_on_side_stack([&] { return start_parts(options); }))
    refuse_to_start("cannot start", "out of memory");
}

void start_from_environment() noexcept {
  if (has_started()) return;
  // No thread is made before the start, so this needs no lock. A restart must not inherit blocked signals.
  stack::bind_own_imports_to_libc();
  make_way_for_sanitizer();
  leave_out_second_copy();
  const auto steps = [] {
    if (!start_parts(environment::variable(options::kOptionsVariable))) return false;
    meet_other_heaps();
    return true;
  };
  if (const Exclusive exclusive{g_start_lock}; g_started || start_on_side_stack(steps)) return;
  sys::write_to_stderr("nmt: too little memory or address space to start: nothing is tracked, checked or limited\n");
  ChildEnvironment::restart_without_us();
  refuse_to_start("cannot start", "the program cannot be run without the library either");
}

bool has_started() noexcept { return shared::load(g_started); }
std::string_view record_owner() noexcept { return g_record_owner; }

bool is_vfork_child() noexcept {
  if (!shared::load(g_gate.is_this_process)) return false;
  const long pid = sys::call(SYS_getpid);
  return !sys::failed(pid) && pid != header().process.pid;
}

bool owns_record() noexcept { return shared::load(g_gate.is_this_process) && !is_vfork_child(); }

Replacing::Replacing() noexcept {
  record::State running = record::State::running;
  is_marked_ = owns_record() && shared::replace(header().process.state, running, record::State::replaced);
}

Replacing::~Replacing() {
  record::State replaced = record::State::replaced;
  if (is_marked_) shared::replace(header().process.state, replaced, record::State::running);
}

void check_before_exit(stack::Caller caller) noexcept {
  const Visit visit;
  if (is_nested()) return;
  if (has_quarantine()) empty_quarantine(visit.thread(), caller);
  if (settings().verify_interval != 0 || settings().error_exitcode) verify_all_blocks(visit.thread(), caller);
  measure_thread_stacks(visit.thread());
}

void finish(int exit_status) noexcept {
  if (!owns_record()) return;
  header().process.status = exit_status & 0xff;
  if (shared::exchange(header().process.state, record::State::exited) != record::State::exited) record_file::retire();
}

}  // namespace nmt::track
