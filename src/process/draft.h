// A file as it is being written, beside its final place.
#pragma once

#include <array>
#include <csignal>
#include <string>

#include "process/files.h"

namespace nmt::process {

// Unless it has been renamed, it is removed when this ends, or when an interrupt ends the command. One at a time.
class Draft {
 public:
  Draft(const std::string& final_path, mode_t mode);
  ~Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  const std::string& path() const { return path_; }
  // Empty, with errno set, if it could not be made.
  const Descriptor& file() const { return file_; }

 private:
  static constexpr std::array kInterrupts{SIGHUP, SIGINT, SIGTERM};

  std::string path_;
  Descriptor file_;
  std::array<struct sigaction, kInterrupts.size()> before_{};
};

}  // namespace nmt::process
