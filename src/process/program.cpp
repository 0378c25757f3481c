#include "process/program.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <gelf.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "base/environment.h"
#include "base/split.h"
#include "process/files.h"

namespace nmt::process {
namespace {

std::string find_program(const std::string& command) {
  if (command.find('/') != std::string::npos) return command;
  for (std::string_view rest = environment_variable("PATH"); !rest.empty();) {
    std::string path = fmt::format("{}/{}", take_until(rest, ':'), command);
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return command;
}

struct Loading {
  int machine = EM_NONE;
  bool has_loader = false;
};

Loading loading_of(const std::string& path) {
  const Descriptor file = open_file(path, O_RDONLY | O_NONBLOCK);
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf{elf_begin(file.get(), ELF_C_READ, nullptr), elf_end};
  GElf_Ehdr header;
  if (gelf_getehdr(elf.get(), &header) == nullptr) return {};
  Loading loading{header.e_machine};
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(elf.get(), i, &segment) != nullptr; ++i)
    loading.has_loader |= segment.p_type == PT_INTERP;
  return loading;
}

// The program that runs a script, or the file itself.
std::string interpreter_of(const std::string& path) {
  const Descriptor file = open_file(path, O_RDONLY | O_NONBLOCK);
  std::array<char, 257> start{};
  std::array<char, 257> interpreter{};
  const bool is_script = read(file.get(), start.data(), start.size() - 1) > 0 &&
                         std::sscanf(start.data(), "#!%256s", interpreter.data()) == 1;
  return is_script ? interpreter.data() : path;
}

}  // namespace

std::optional<std::string> obstacle_to_preloading(const std::string& command) {
  const std::string path = interpreter_of(find_program(command));
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  const Loading loading = loading_of(path);
  if (loading.machine != EM_NONE && !loading.has_loader) return path + " is statically linked, so it loads no library";
  if (loading.machine != EM_NONE && loading.machine != loading_of("/proc/self/exe").machine) {
    return path + " is built for another kind of processor";
  }
  const bool changes_user = ((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) ||
                            ((status.st_mode & S_ISGID) != 0 && status.st_gid != getgid());
  const bool gains_capabilities = getuid() != 0 && getxattr(path.c_str(), "security.capability", nullptr, 0) > 0;
  if (!changes_user && !gains_capabilities) return std::nullopt;
  return fmt::format("{} {}, so the loader ignores LD_PRELOAD", path,
                     changes_user ? "is setuid or setgid" : "has file capabilities");
}

}  // namespace nmt::process
