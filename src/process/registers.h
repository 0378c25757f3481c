// The registers of a thread that ptrace has stopped. All of the scan that depends on the processor is behind this.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace nmt::process {

struct StoppedThread {
  pid_t id = 0;
  std::uint64_t instruction = 0;
  std::uint64_t stack_pointer = 0;
  std::uint64_t thread_pointer = 0;
  bool in_system_call = false;  // false where the kernel does not tell
  std::vector<std::uint64_t> registers;
};

// Nothing if the thread is gone. Where it can, this also has a call go on that the stop would fail with EINTR.
std::optional<StoppedThread> take_registers(pid_t thread);

}  // namespace nmt::process
