// Starting other programs. All of this may run in the child of a vfork.
#include <spawn.h>
#include <unistd.h>

#include <cstdarg>

#include "export.h"
#include "track/children.h"
#include "track/lifecycle.h"

namespace {

using nmt::track::ChildEnvironment;
using nmt::track::Executable;

template <class Exec>
int replace_program(const Executable& program, char* const* given, Exec exec) noexcept {
  const nmt::track::Replacing replacing;
  return ChildEnvironment{program, given}.with_entries(exec);
}

// Calls exec(arguments) with `rest` just past the null that ends them.
template <class Exec>
int with_listed_arguments(const char* first, std::va_list& rest, Exec exec) noexcept {
  std::va_list counted;
  va_copy(counted, rest);
  std::size_t count = 0;
  for (const char* argument = first; argument != nullptr; argument = va_arg(counted, const char*)) ++count;
  va_end(counted);
  auto** const arguments = static_cast<char**>(__builtin_alloca((count + 1) * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (std::size_t i = 1; i <= count; ++i) arguments[i] = va_arg(rest, char*);
  return exec(arguments);
}

}  // namespace

NMT_EXPORT int execve(const char* path, char* const* arguments, char* const* given) noexcept {
  return replace_program({path}, given, [&](auto entries) { return NMT_NEXT(execve)(path, arguments, entries); });
}

NMT_EXPORT int execvpe(const char* name, char* const* arguments, char* const* given) noexcept {
  return replace_program({name, true}, given,
                         [&](auto entries) { return NMT_NEXT(execvpe)(name, arguments, entries); });
}

NMT_EXPORT int fexecve(int file, char* const* arguments, char* const* given) noexcept {
  return replace_program({"", false, file}, given,
                         [&](auto entries) { return NMT_NEXT(fexecve)(file, arguments, entries); });
}

NMT_EXPORT int execveat(int directory, const char* path, char* const* arguments, char* const* given,
                        int flags) noexcept {
  return replace_program({path, false, directory}, given,
                         [&](auto entries) { return NMT_NEXT(execveat)(directory, path, arguments, entries, flags); });
}

NMT_EXPORT int execv(const char* path, char* const* arguments) noexcept { return execve(path, arguments, environ); }
NMT_EXPORT int execvp(const char* name, char* const* arguments) noexcept { return execvpe(name, arguments, environ); }

NMT_EXPORT int execl(const char* path, const char* first, ...) noexcept {
  std::va_list rest;
  va_start(rest, first);
  const int result = with_listed_arguments(first, rest, [&](auto arguments) { return execv(path, arguments); });
  va_end(rest);
  return result;
}

NMT_EXPORT int execlp(const char* name, const char* first, ...) noexcept {
  std::va_list rest;
  va_start(rest, first);
  const int result = with_listed_arguments(first, rest, [&](auto arguments) { return execvp(name, arguments); });
  va_end(rest);
  return result;
}

NMT_EXPORT int execle(const char* path, const char* first, ...) noexcept {
  std::va_list rest;
  va_start(rest, first);
  const int result = with_listed_arguments(
      first, rest, [&](auto arguments) { return execve(path, arguments, va_arg(rest, char* const*)); });
  va_end(rest);
  return result;
}

NMT_EXPORT int posix_spawn(pid_t* pid, const char* path, const posix_spawn_file_actions_t* actions,
                           const posix_spawnattr_t* attributes, char* const* arguments, char* const* given) {
  return ChildEnvironment{{path}, given}.with_entries(
      [&](auto entries) { return NMT_NEXT(posix_spawn)(pid, path, actions, attributes, arguments, entries); });
}

NMT_EXPORT int posix_spawnp(pid_t* pid, const char* name, const posix_spawn_file_actions_t* actions,
                            const posix_spawnattr_t* attributes, char* const* arguments, char* const* given) {
  return ChildEnvironment{{name, true}, given}.with_entries(
      [&](auto entries) { return NMT_NEXT(posix_spawnp)(pid, name, actions, attributes, arguments, entries); });
}
