// A process's mappings, and which of their pages hold anything. None of this needs ptrace, or stops the process.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "process/page_map.h"

namespace nmt::process {

struct Mapping {
  Range range;
  bool readable = false;
  bool writable = false;
  bool shared = false;
  std::uint64_t inode = 0;  // zero for anonymous memory
  std::string path;         // or a name such as [stack], or empty
  // Bytes.
  std::uint64_t resident = 0;
  std::uint64_t resident_elsewhere_too = 0;
  std::uint64_t anonymous = 0;
  std::uint64_t swapped = 0;

  // The device says nothing: overlayfs and btrfs show another here than they do to stat.
  bool shares(const std::optional<FileId>& file) const { return file && shared && inode == file->second; }
};

class AddressSpace {
 public:
  // Fails if the process is gone, or is not ours to look at.
  explicit AddressSpace(pid_t pid);

  // A thread that is alive. Once the main thread has ended, the kernel shows no memory under the pid itself.
  pid_t thread() const { return thread_; }
  const std::vector<Mapping>& mappings() const { return mappings_; }

  // The mappings of the files whose names start so.
  RangeSet ranges_of_file(std::string_view name) const;

  // The pages that count as RSS.
  RangeSet resident(const Mapping& mapping) const;
  // All that the process may have stored something in, swapped or not. Reading any other would make it resident.
  RangeSet written() const;

 private:
  RangeSet pages(Range range, PageMap::Pages wanted) const;

  pid_t thread_ = 0;
  std::vector<Mapping> mappings_;
  std::optional<PageMap> page_map_;
};

// Whether the process has that file mapped, as a tracked one has its record.
bool maps_file(pid_t pid, const std::string& path);

// The main thread first. Empty if the process is gone.
std::vector<pid_t> list_threads(pid_t pid);

}  // namespace nmt::process
