// Reads another process's memory, a piece at a time: a copy of all of it could push a container over its limit.
#pragma once

#include <sys/types.h>

#include <functional>
#include <span>

#include "process/files.h"
#include "process/ranges.h"

namespace nmt::process {

using Words = std::span<const std::uint64_t>;

class Memory {
 public:
  static constexpr std::uint64_t kPieceBytes = 256 << 10;

  explicit Memory(pid_t thread);

  // The words of a range of at most kPieceBytes, valid until the next read. Pages that are not mapped read as zeros.
  // Fails if the process is gone, or may not be read.
  Words read(Range range);

  // The first `size` bytes at each address, which must all be mapped, in one call. They may come to kPieceBytes.
  Words read_each(std::span<const std::uint64_t> addresses, std::size_t size);

  // Calls visit(address, words) for every piece, in order.
  template <class Visit>
  void for_each_piece(const RangeSet& set, Visit&& visit) {
    for (const Range& range : set.ranges()) {
      for (std::uint64_t address = range.start; address < range.end; address += kPieceBytes) {
        const Words words = read({address, std::min(address + kPieceBytes, range.end)});
        visit(address, words);
        if (on_progress) on_progress(words.size_bytes());
      }
    }
  }

  std::function<void(std::uint64_t bytes)> on_progress;

 private:
  pid_t thread_;
  Descriptor file_;
  std::vector<std::uint64_t> buffer_;
};

}  // namespace nmt::process
