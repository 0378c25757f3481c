#include "track/lifecycle.h"

#include <sys/resource.h>

#include <charconv>

#include "base/tables.h"
#include "options/options.h"
#include "stack/side_stack.h"
#include "track/accounts.h"
#include "track/categories.h"
#include "track/debugging.h"
#include "track/environment.h"
#include "track/gate.h"
#include "track/origin.h"
#include "track/other_heaps.h"
#include "track/quarantine.h"
#include "track/record_file.h"
#include "track/thread_stacks.h"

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

// Under a limit on address space, the record takes a small share of it.
std::size_t record_capacity(std::uint64_t wanted) noexcept {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  sys::call(SYS_prlimit64, 0, RLIMIT_AS, 0, &limit);
  return round_up(std::min<std::uint64_t>(wanted, std::max<std::uint64_t>(limit.rlim_cur / 32, 1 << 20)),
                  sys::page_size());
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

  std::array<char, 4096> buffer;
  add_fact("cgroup", sys::File{"/proc/self/cgroup", O_RDONLY}.read(buffer));
  add_fact("boot_id", sys::File{"/proc/sys/kernel/random/boot_id", O_RDONLY}.read(std::span{buffer}.first(36)));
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
  if (!after_process(owner).starts_with(claim.view())) {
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
  record_file::name(absolute, !g_record_owner.starts_with(self.view()));
}

void start_parts(std::string_view options) noexcept {
  const std::string_view kept = tables::keep(options);
  const options::Error error = options::parse_text({const_cast<char*>(kept.data()), kept.size()}, g_settings);
  if (!error.empty()) refuse_to_start(options::kOptionsVariable, error.view());
  if (!arena::start(record_capacity(settings().record_size))) refuse_to_start("cannot start", "out of address space");

  header().magic = record::kMagic;
  header().version = record::kVersion;
  tables::observe(
      [](std::uintptr_t start, std::size_t size) noexcept { add_span(record::Span::Use::tables, start, size); },
      header().table_bytes);
  describe_process();
  start_categories();
  apply_settings();
  backend::start();
  start_sites();
  start_origins();
  name_record();
  if (record_file::create(record_bytes()) == record_file::Outcome::refused) refuse_to_start();
  if (sys::call(SYS_gettid) == header().process.pid) t_own_stack = environment::main_stack();
  if (!start_gate(is_debugging() || has_quarantine())) refuse_to_start("cannot start", "out of memory");
}

template <class Steps>
void start_once(Steps steps) noexcept {
  const Exclusive exclusive{g_start_lock};
  if (g_started) return;
  if (!stack::start_side_stack()) refuse_to_start("cannot start", "out of memory");
  stack::on_side_stack(steps);
  shared::store(g_started, true);
}

}  // namespace

void start(std::string_view options) noexcept {
  start_once([&] { start_parts(options); });
}

void start_from_environment() noexcept {
  start_once([] {
    start_parts(environment::variable(options::kOptionsVariable));
    meet_other_heaps();
  });
}

bool has_started() noexcept { return shared::load(g_started); }
std::string_view record_owner() noexcept { return g_record_owner; }

bool owns_record() noexcept {
  return shared::load(g_gate.is_this_process) && header().process.pid == sys::call(SYS_getpid);
}

void check_before_exit(stack::Caller caller) noexcept {
  const Visit visit;
  if (is_nested()) return;
  if (has_quarantine()) empty_quarantine(visit.thread(), caller);
  if (settings().verify_interval != 0) verify_all_blocks(visit.thread(), caller);
  measure_thread_stacks(visit.thread());
}

void finish(int exit_status) noexcept {
  if (!owns_record()) return;
  header().process.status = exit_status & 0xff;
  if (shared::exchange(header().process.state, record::State::exited) != record::State::exited) record_file::retire();
}

}  // namespace nmt::track
