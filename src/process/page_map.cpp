#include "process/page_map.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/system.h"

namespace nmt::process {

PageMap::PageMap(pid_t pid) : file_(open_file(fmt::format("/proc/{}/pagemap", pid), O_RDONLY)) {}

std::optional<std::uint64_t> PageMap::present_bytes(std::uint64_t start, std::uint64_t end) const {
  const std::uint64_t page = sys::page_size();
  std::array<std::uint64_t, 4096> entries;
  std::uint64_t present = 0;
  for (std::uint64_t next = start / page; next < end / page;) {
    const std::span wanted{entries.data(), std::min<std::size_t>(entries.size(), end / page - next)};
    const ssize_t size = pread(file_.get(), wanted.data(), wanted.size_bytes(), static_cast<off_t>(next * 8));
    if (size != static_cast<ssize_t>(wanted.size_bytes())) return std::nullopt;
    present += std::ranges::count_if(wanted, [](std::uint64_t entry) { return entry >> 63 != 0; });
    next += wanted.size();
  }
  return present * page;
}

}  // namespace nmt::process
