// The name under which a file is written, beside its final place.
#pragma once

#include <array>
#include <csignal>
#include <string>

namespace nmt::process {

// Whatever still has that name is removed when this ends, or when an interrupt ends the command. One at a time.
class Draft {
 public:
  explicit Draft(const std::string& final_path);
  ~Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  const std::string& path() const { return path_; }

 private:
  static constexpr std::array kInterrupts{SIGHUP, SIGINT, SIGTERM};

  std::string path_;
  std::array<struct sigaction, kInterrupts.size()> before_{};
};

}  // namespace nmt::process
