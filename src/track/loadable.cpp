#include "track/loadable.h"

#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "base/split.h"
#include "base/system.h"
#include "track/environment.h"

namespace nmt::track {
namespace {

using ShortPath = FixedText<1023>;

// As many scripts as the kernel lets stand in a row.
constexpr int kMostInterpreters = 5;

void find_in_path(std::string_view name, ShortPath& path) noexcept {
  std::string_view rest = environment::has(environ, "PATH") ? environment::variable("PATH") : "/bin:/usr/bin";
  do {
    const std::string_view directory = take_until(rest, ':');
    path.truncate(0);
    path << (directory.empty() ? "." : directory) << '/' << name;
  } while (sys::call(SYS_faccessat, AT_FDCWD, path.c_str(), X_OK) != 0 && !rest.empty());
}

bool gains_privileges(int file) noexcept {
  struct stat status{};
  sys::call(SYS_fstat, file, &status);
  const long user = sys::call(SYS_getuid);
  const long effective_user = (status.st_mode & S_ISUID) != 0 ? status.st_uid : sys::call(SYS_geteuid);
  const long effective_group = (status.st_mode & S_ISGID) != 0 ? status.st_gid : sys::call(SYS_getegid);
  return effective_user != user || effective_group != sys::call(SYS_getgid) ||
         (user != 0 && sys::call(SYS_fgetxattr, file, "security.capability", 0, 0) > 0);
}

// Empty for a static program.
template <class Header, class Segment>
std::string_view loader_of(int file, std::array<char, 256>& buffer) noexcept {
  const auto read = [file](auto& into, std::uint64_t offset) {
    return sys::call(SYS_pread64, file, &into, sizeof into, offset) > 0;
  };
  Header header{};
  read(header, 0);
  for (std::size_t index = 0; index < header.e_phnum; ++index) {
    Segment segment{};
    if (read(segment, header.e_phoff + index * sizeof segment) && segment.p_type == PT_INTERP &&
        read(buffer, segment.p_offset)) {
      return {buffer.data(), strnlen(buffer.data(), buffer.size())};
    }
  }
  return {};
}

Reception reception_by_binary(int file, std::array<char, 256>& start) noexcept {
  if (start[EI_CLASS] == ELFCLASS32)
    return loader_of<Elf32_Ehdr, Elf32_Phdr>(file, start).empty() ? Reception::ignores_us : Reception::rejects_us;
  const std::string_view loader = loader_of<Elf64_Ehdr, Elf64_Phdr>(file, start);
  if (loader.find("/ld-musl-") != std::string_view::npos) return Reception::rejects_us;
  return loader.ends_with(processor::kLoaderName) && !gains_privileges(file) ? Reception::loads_us
                                                                             : Reception::ignores_us;
}

}  // namespace

Reception reception_by(const Executable& program) noexcept {
  if (program.path == nullptr) return Reception::ignores_us;
  const std::string_view name = program.path;
  ShortPath path;
  if (name.empty()) {
    path << "/proc/self/fd/" << program.descriptor;
  } else if (program.searches_path && name.find('/') == std::string_view::npos) {
    find_in_path(name, path);
  } else {
    path << name;
  }
  for (int depth = 0; depth <= kMostInterpreters; ++depth) {
    const sys::File file{path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY, depth == 0 ? program.descriptor : AT_FDCWD};
    std::array<char, 256> buffer{};
    const long size = sys::call(SYS_pread64, file.descriptor(), buffer.data(), buffer.size(), 0);
    std::string_view start{buffer.data(), static_cast<std::size_t>(std::max(size, 0L))};
    if (start.starts_with(ELFMAG)) return reception_by_binary(file.descriptor(), buffer);
    if (!start.starts_with("#!")) break;
    start.remove_prefix(std::min(start.find_first_not_of(" \t", 2), start.size()));
    path.truncate(0);
    path << std::string_view{start.data(), std::min(start.find_first_of(" \t\n"), start.size())};
  }
  return Reception::ignores_us;
}

}  // namespace nmt::track
