// A command that runs in our place: with our streams, our signal dispositions, and the signals that are sent to us.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "process/error.h"

namespace nmt::process {

class StartError : public Error {
 public:
  StartError(const std::string& program, int cause);
  // As a shell has it: 127 if not found, otherwise 126.
  int exit_status() const { return cause_ == ENOENT || cause_ == ENOTDIR ? 127 : 126; }

 private:
  int cause_;
};

class Child {
 public:
  // Searches PATH. From here on, signals to this process are held for wait_for(), and never act on it.
  Child(const std::vector<std::string>& command, const std::vector<std::string>& environment);

  pid_t pid() const { return pid_; }

  // Passes signals on until the command ends or the time is up. Gives waitpid's status in the first case.
  std::optional<int> wait_for(std::chrono::milliseconds time);

 private:
  void pass_on(const siginfo_t& signal) const;
  std::optional<int> reap() const;

  pid_t pid_ = 0;
  sigset_t held_{};
};

// 128 + N after signal N.
int exit_status_of(int wait_status);

}  // namespace nmt::process
