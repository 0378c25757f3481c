// Which pages of another process are in memory. This needs no ptrace, and does not stop the process.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "process/files.h"

namespace nmt::process {

class PageMap {
 public:
  explicit PageMap(pid_t pid);

  // Of a range in whole pages. Nothing if the process is gone, or is not ours to look at.
  std::optional<std::uint64_t> present_bytes(std::uint64_t start, std::uint64_t end) const;

 private:
  Descriptor file_;
};

}  // namespace nmt::process
