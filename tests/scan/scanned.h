// A tracked host that is ready to be looked at.
#pragma once

#include <unistd.h>

#include <catch2/catch.hpp>

#include "support/answers.h"

namespace nmt::test {

using Catch::Contains;

inline constexpr std::int64_t kMiB = 1 << 20;
inline const std::string kPointers = program("scan/pointers");
inline const std::string kSubject = program("scan/subject");

class Scanned : public Process {
 public:
  explicit Scanned(const Words& command, const std::string& options = "");
  // The kill that follows would leave the record behind.
  ~Scanned();

  const std::string& id() const { return id_; }
  // For a `subject`, which echoes: returns once it has shown that it runs.
  void check_running();

 private:
  std::string id_;
};

// What follows `key` on its line of a file under /proc.
std::string proc_field(const std::string& path, std::string_view key);

// Polls until the condition holds, and fails the test after a minute.
void wait_until(const std::function<bool()>& condition);

// A JVM that holds direct buffers, with a touched heap of 64 MiB.
Words java_with_buffers();

}  // namespace nmt::test
