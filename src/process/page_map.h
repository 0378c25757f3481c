// Which pages of another process are in memory. This needs no ptrace, and does not stop the process.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "process/files.h"
#include "process/ranges.h"

namespace nmt::process {

class PageMap {
 public:
  enum class Pages {
    present,
    exclusive,  // present, and mapped nowhere else: never the kernel's one page of zeros
    stored,     // present or swapped
    changed,    // those, but for pages that are still a file's own
  };

  explicit PageMap(pid_t pid);

  // Both take a range in whole pages, and give nothing if the process is gone, or is not ours to look at.
  std::optional<RangeSet> find(Range range, Pages wanted) const;
  std::optional<std::uint64_t> present_bytes(std::uint64_t start, std::uint64_t end) const;

 private:
  Descriptor file_;
};

}  // namespace nmt::process
