#include "track/whereabouts.h"

#include "base/fixed_text.h"
#include "base/kernel_text.h"
#include "base/system.h"
#include "track/arena.h"

namespace nmt::track {
namespace {

// Only the kills that the cgroup counts from now on can be this process's.
void note_oom_kills(const CgroupPath& group) noexcept {
  // In a container, what is mounted can be the group itself.
  for (const std::string_view below : {group.path, std::string_view{}}) {
    Path path;
    path << (group.is_v2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory") << below << oom_counter_file(group.is_v2);
    std::array<char, 512> buffer;
    if (const auto kills = field(sys::File{path.c_str(), O_RDONLY}.read(buffer), kOomKills)) {
      add_fact("oom_kills", *kills);
      return;
    }
  }
}

}  // namespace

void note_whereabouts() noexcept {
  std::array<char, 4096> buffer;
  const std::string_view membership = sys::File{"/proc/self/cgroup", O_RDONLY}.read(buffer);
  add_fact("cgroup", membership);
  if (const auto group = memory_cgroup_path(membership)) note_oom_kills(*group);
  add_fact("boot_id", sys::File{"/proc/sys/kernel/random/boot_id", O_RDONLY}.read(std::span{buffer}.first(36)));
  const long size = sys::call(SYS_readlinkat, AT_FDCWD, "/proc/self/ns/pid", buffer.data(), buffer.size());
  if (size > 0) add_fact("pid_namespace", {buffer.data(), static_cast<std::size_t>(size)});
}

}  // namespace nmt::track
