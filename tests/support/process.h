// Real processes for tests. Every wait has a generous deadline, past which the test fails.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

namespace nmt::test {

using Words = std::vector<std::string>;

Words operator+(Words left, const Words& right);

struct Outcome {
  int status;  // the exit code, or 128 plus the signal
  std::string out;
  std::string err;
};

// Runs in a scratch folder, and in a process group of its own, which is killed when this goes.
class Process {
 public:
  // `environment` has NAME=VALUE entries, added to the test's own.
  explicit Process(const Words& command, const Words& environment = {});
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t pid() const { return pid_; }

  // Moves the deadline to that long from now.
  void allow_seconds(long seconds);

  // Waits for the next line of standard output that starts with `prefix`, and returns the rest of it.
  std::string wait_for_line(std::string_view prefix);
  // Waits for "ready PID", and returns the pid as text.
  std::string wait_until_ready() { return wait_for_line("ready "); }

  void send(std::string_view input);
  void kill(int signal) const;

  // Closes standard input and waits for the end. The outcome has all output since the start.
  Outcome finish();

 private:
  bool read_some();

  pid_t pid_ = 0;
  int input_ = -1;
  int output_ = -1;
  int errors_ = -1;
  bool is_reaped_ = false;
  long deadline_ = 0;
  std::size_t scanned_ = 0;
  Outcome outcome_{};
};

Outcome run(const Words& command, const Words& environment = {});

}  // namespace nmt::test
