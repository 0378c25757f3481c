#include "track/environment.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "base/system.h"

// Where the kernel left argc, the arguments and the environment.
extern "C" void* __libc_stack_end;

namespace nmt::track::environment {

std::span<char* const> arguments() noexcept {
  const auto* const count = static_cast<const std::size_t*>(__libc_stack_end);
  return {reinterpret_cast<char* const*>(count + 1), *count};
}

bool is_entry_of(std::string_view entry, std::string_view name) noexcept {
  return entry.size() > name.size() && entry.starts_with(name) && entry[name.size()] == '=';
}

bool has(char* const* environment, std::string_view name) noexcept {
  return std::ranges::any_of(entries(environment), [&](const char* entry) { return is_entry_of(entry, name); });
}

char* const* current() noexcept { return environ != nullptr ? environ : arguments().data() + arguments().size() + 1; }

std::string_view variable(std::string_view name) noexcept {
  for (const char* entry : entries(current())) {
    if (is_entry_of(entry, name)) return entry + name.size() + 1;
  }
  return {};
}

std::uint64_t start_ticks() noexcept {
  std::array<char, 1024> buffer;
  // Asked for it without the dot, qemu-user makes up a start time that no reader finds.
  std::string_view text = sys::File{"/proc/self/./stat", O_RDONLY}.read(buffer);
  // The second field is the program's name, which may hold anything.
  text.remove_prefix(text.rfind(')') + 1);
  for (int field = 3; field <= 22; ++field) text.remove_prefix(text.find(' ') + 1);
  std::uint64_t ticks = 0;
  std::from_chars(text.begin(), text.end(), ticks);
  return ticks;
}

stack::Bounds main_stack() noexcept {
  static rlimit limit{};
  if (limit.rlim_cur == 0) sys::call(SYS_prlimit64, 0, RLIMIT_STACK, 0, &limit);
  // The kernel keeps other mappings this far from the stack, whatever the limit.
  constexpr std::uint64_t kSureGap = std::uint64_t{128} << 20;
  const auto high = reinterpret_cast<std::uintptr_t>(__libc_stack_end);
  return {high - std::min<std::uint64_t>(limit.rlim_cur, kSureGap), high};
}

}  // namespace nmt::track::environment
