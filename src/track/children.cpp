#include "track/children.h"

#include <sys/auxv.h>
#include <unistd.h>

#include "base/system.h"
#include "base/tables.h"
#include "options/options.h"
#include "stack/exports.h"
#include "track/environment.h"
#include "track/lifecycle.h"
#include "track/loadable.h"
#include "track/notice.h"

namespace nmt::track {
namespace {

constexpr const char* kMarker = "NMT_ADDED=1";
constexpr std::string_view kPreload = "LD_PRELOAD";
// The entries go on the caller's stack.
constexpr std::size_t kMostEntries = 16 << 10;

constexpr std::array kInherited{options::kOptionsVariable, options::kSupervisorVariable, options::kOwnerVariable};
std::array<char*, kInherited.size()> g_inherited{};  // as NAME=VALUE
constinit std::string_view g_library;                // absolute; empty if LD_PRELOAD cannot name it

char* make_entry(std::string_view name, std::string_view value) noexcept {
  char* const entry = value.empty() ? nullptr : tables::allocate_array<char>(name.size() + value.size() + 2);
  if (entry == nullptr) return nullptr;
  *std::ranges::copy(name, entry).out = '=';
  std::ranges::copy(value, entry + name.size() + 1);
  return entry;
}

// In place, as unsetenv does it: some runtimes read the environment from the stack.
void remove_added(std::span<char*> entries) noexcept {
  const auto marker = std::ranges::find(entries, std::string_view{kMarker});
  const auto rest = std::find_if_not(marker, entries.end(), [](std::string_view entry) {
    return entry.starts_with("NMT_") || environment::is_entry_of(entry, kPreload);
  });
  std::fill(std::copy(rest, entries.end(), marker), entries.end(), nullptr);
}

// setenv would call malloc, which may be the host's and not ready.
void put_owner(char* owner) noexcept {
  const std::span<char*> entries = environment::entries(environ);
  char** const longer = tables::allocate_array<char*>(entries.size() + 2);
  if (longer == nullptr) return;
  const auto is_owner = [](const char* entry) { return environment::is_entry_of(entry, options::kOwnerVariable); };
  *std::remove_copy_if(entries.begin(), entries.end(), longer, is_owner) = owner;
  environ = longer;
}

std::string_view take_library(std::string_view& list) noexcept {
  const std::string_view library{list.data(), std::min(list.find_first_of(": "), list.size())};
  list.remove_prefix(std::min(library.size() + 1, list.size()));
  return library;
}

std::string_view base_name(std::string_view path) noexcept {
  path.remove_prefix(path.rfind('/') + 1);
  return path;
}

// How a value of LD_PRELOAD names this library, or empty.
std::string_view our_name_in(std::string_view list) noexcept {
  const std::string_view ours = base_name(stack::own_loader_entry().l_name);
  while (!list.empty()) {
    if (const std::string_view library = take_library(list); base_name(library) == ours) return library;
  }
  return {};
}

// Only a clear no counts: a filter may forbid the question.
bool is_out_of_reach(std::string_view library) noexcept {
  FixedText<1023> path;
  if (library.find('/') == std::string_view::npos || (path << library).full()) return false;
  const long result = sys::call(SYS_faccessat, AT_FDCWD, path.c_str(), R_OK);
  return result == -ENOENT || result == -EACCES;
}

}  // namespace

void settle_environment() noexcept {
  for (std::size_t i = 0; i < kInherited.size(); ++i) {
    const bool is_owner = kInherited[i] == options::kOwnerVariable;
    g_inherited[i] = make_entry(kInherited[i], is_owner ? record_owner() : environment::variable(kInherited[i]));
  }
  const stack::Module* const own = stack::module_of(stack::own_loader_entry());
  if (own != nullptr && own->path.find_first_of(": ") == std::string_view::npos) g_library = own->path;
  remove_added(environment::entries(environ));
  const bool shows_options = !environment::variable(options::kOptionsVariable).empty();
  if (shows_options && g_inherited.back() != nullptr) put_owner(g_inherited.back());
}

ChildEnvironment::ChildEnvironment(char* const* given) noexcept
    : given_(given), count_(environment::entries(given).size()) {
  // Of several, the loader takes the last.
  for (const char* entry : environment::entries(given)) {
    if (environment::is_entry_of(entry, kPreload)) given_preload_ = entry + kPreload.size() + 1;
  }
}

ChildEnvironment::ChildEnvironment(const Executable& program, char* const* given) noexcept : ChildEnvironment(given) {
  const Reception reception = reception_by(program);
  const auto can_follow = [&] {
    return reception == Reception::loads_us && !g_library.empty() && !is_out_of_reach(g_library);
  };
  const std::string_view named = our_name_in(given_preload_);
  if (named.empty()) {
    // With the options still there, LD_PRELOAD was removed on purpose.
    if (!environment::has(given, options::kOptionsVariable) && can_follow()) set_preload(Change::add_us, g_library, {});
  } else if (reception == Reception::rejects_us || is_out_of_reach(named)) {
    // The latter after a chdir, a chroot or a change of user. The new program's loader would complain on its stderr.
    can_follow() ? set_preload(Change::override_preload, g_library, named)
                 : set_preload(Change::replace_preload, {}, named);
  } else if (reception == Reception::loads_us && notice::was_given()) {
    set_preload(Change::override_preload, {}, {});
  }
  const auto sets_reserve = [](std::string_view entry) { return entry.find(options::kTlsReserveName) != entry.npos; };
  needs_tls_reserve_ = reception == Reception::loads_us && environment::has(given, "LD_AUDIT") &&
                       count_ <= kMostEntries && std::ranges::none_of(environment::entries(given), sets_reserve);
}

void ChildEnvironment::set_preload(Change change, std::string_view first, std::string_view left_out) noexcept {
  preload_ << kPreload << '=' << first;
  for (std::string_view rest = given_preload_; !rest.empty();) {
    const std::string_view library = take_library(rest);
    if (library != left_out) preload_ << (preload_.view().ends_with('=') ? "" : ":") << library;
  }
  if (!preload_.full() && count_ <= kMostEntries) change_ = change;
}

char* const* ChildEnvironment::fill(char** entries) noexcept {
  char** next = entries;
  for (char* entry : environment::entries(given_)) {
    if (change_ != Change::replace_preload || !environment::is_entry_of(entry, kPreload)) *next++ = entry;
  }
  // This one stays, for what the new program starts through system and popen.
  if (needs_tls_reserve_) *next++ = const_cast<char*>(options::kTlsReserveEntry);
  if (change_ == Change::add_us || change_ == Change::override_preload) {
    *next++ = const_cast<char*>(kMarker);
    if (notice::was_given()) *next++ = const_cast<char*>(notice::kGivenEntry);
  }
  if (change_ != Change::none && !preload_.view().ends_with('=')) *next++ = const_cast<char*>(preload_.c_str());
  for (std::size_t i = 0; change_ == Change::add_us && i < kInherited.size(); ++i) {
    if (g_inherited[i] != nullptr && !environment::has(given_, kInherited[i])) *next++ = g_inherited[i];
  }
  *next = nullptr;
  return entries;
}

void ChildEnvironment::restart() noexcept {
  // A privileged program ignores LD_PRELOAD, and without a base the file is the loader, run by hand.
  if (change_ == Change::none || getauxval(AT_SECURE) != 0 || getauxval(AT_BASE) == 0) return;
  std::array<char, 4096> path{};
  if (sys::call(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path.data(), path.size() - 1) <= 0) return;
  with_entries([&](char* const* entries) {
    return static_cast<int>(sys::call(SYS_execve, path.data(), environment::arguments().data(), entries));
  });
}

void ChildEnvironment::restart_without_us() noexcept {
  restart_without(our_name_in(ChildEnvironment{environment::current()}.given_preload_));
}

void ChildEnvironment::restart_without(std::string_view library) noexcept {
  ChildEnvironment self{environment::current()};
  for (std::string_view rest = self.given_preload_; !rest.empty();) {
    if (take_library(rest) != library) continue;
    self.set_preload(Change::replace_preload, {}, library);
    return self.restart();
  }
}

void ChildEnvironment::restart_behind(std::string_view library) noexcept {
  ChildEnvironment self{environment::current()};
  if (!self.given_preload_.starts_with(library)) self.set_preload(Change::override_preload, library, {});
  self.restart();
}

}  // namespace nmt::track
