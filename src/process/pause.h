// Stops every thread of a process for as long as it lives. No signal is sent: a tracer's stop ends with the tracer,
// so the process goes on even if this one is killed.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <cstdint>
#include <map>
#include <vector>

#include "process/registers.h"

namespace nmt::process {

class Pause {
 public:
  // Fails with the way to allow it, where ptrace is denied.
  explicit Pause(pid_t pid);
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
  ~Pause() { resume(); }

  const std::vector<StoppedThread>& threads() const { return threads_; }

  // Ends the pause early, and says how long it was.
  std::chrono::microseconds resume();

 private:
  std::vector<pid_t> seize_new_threads();
  void wait_until_stopped(pid_t thread);

  pid_t pid_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::map<int, sighandler_t> own_handlers_;
  std::map<pid_t, int> seized_;  // each with the signal that it was about to receive, or 0
  std::vector<StoppedThread> threads_;
};

}  // namespace nmt::process
