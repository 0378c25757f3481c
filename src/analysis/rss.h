// Where a running process's resident memory is. The parts and what is unexplained add up to the kernel's figure.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/profile.h"

namespace nmt::analysis {

struct RssPart {
  std::string name;  // a category, or "allocator", "stacks", "globals", "files" or "brk"
  std::int64_t bytes = 0;
  std::string_view meaning;  // empty for a category of the host's
};

struct RssAccount {
  std::optional<std::int64_t> bytes;  // nothing if it cannot be known, and then `note` says why
  std::vector<RssPart> parts;         // none that is empty; largest first
  std::int64_t unexplained_bytes = 0;
  std::int64_t swapped_bytes = 0;  // beside `bytes`
  std::string note;
};

// Does not stop the process.
RssAccount account_for_rss(const Profile& profile);

}  // namespace nmt::analysis
