#include "process/memory.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/system.h"
#include "process/error.h"

namespace nmt::process {

Memory::Memory(pid_t thread)
    : thread_(thread), file_(open_file(fmt::format("/proc/{}/mem", thread), O_RDONLY)), buffer_(kPieceBytes / 8) {}

Words Memory::read(Range range) {
  for (std::uint64_t address = range.start; address < range.end;) {
    const iovec here{reinterpret_cast<char*>(buffer_.data()) + (address - range.start), range.end - address};
    const iovec there{reinterpret_cast<void*>(address), here.iov_len};
    ssize_t size = process_vm_readv(thread_, &here, 1, &there, 1, 0);
    if (size < 0 && errno != EFAULT) fail_with_errno("cannot read the memory of process {}", thread_);
    if (size <= 0) {
      // The slower way also reads a page that the process has protected from itself.
      size = static_cast<ssize_t>(std::min(round_up(address + 1, sys::page_size()), range.end) - address);
      if (pread(file_.get(), here.iov_base, size, static_cast<off_t>(address)) != size) {
        std::memset(here.iov_base, 0, size);
      }
    }
    address += size;
  }
  return {buffer_.data(), range.size() / 8};
}

Words Memory::read_each(std::span<const std::uint64_t> addresses, std::size_t size) {
  std::vector<iovec> there;
  there.reserve(addresses.size());
  for (const std::uint64_t address : addresses) there.push_back({reinterpret_cast<void*>(address), size});
  const iovec here{buffer_.data(), addresses.size() * size};
  if (process_vm_readv(thread_, &here, 1, there.data(), there.size(), 0) != static_cast<ssize_t>(here.iov_len)) {
    fail_with_errno("cannot read the memory of process {}", thread_);
  }
  return {buffer_.data(), here.iov_len / 8};
}

}  // namespace nmt::process
