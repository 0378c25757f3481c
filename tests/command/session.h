// These tests type what a user would, into a shell that has nmt and the programs of tests/programs/command on its PATH.
#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <catch2/catch.hpp>

#include "support/answers.h"

namespace nmt::test {

using Catch::Contains;
using Catch::StartsWith;

Outcome shell(const std::string& script);
// The script must exit 0.
Json json_of(const std::string& script);

// A script in which the shell becomes `command`, under the bare preload.
std::string bare_preload(const std::string& command, const std::string& options = "");

std::string default_record(pid_t pid);

// A shell in a directory of its own.
class Workspace {
 public:
  Outcome shell(const std::string& script) const { return test::shell(inside(script)); }
  Json json(const std::string& script) const { return json_of(inside(script)); }
  std::string path(const std::string& name) const { return directory_ / name; }

 private:
  std::string inside(const std::string& script) const { return "cd " + directory_.path() + "; " + script; }

  TempDir directory_;
};

// A script that has said that it is ready, and goes on running.
class Background : public Process {
 public:
  explicit Background(const std::string& script);
  // The kill that follows would leave the record behind.
  ~Background() { unlink(default_record(pid()).c_str()); }

  std::string read_line() { return wait_for_line(""); }
  std::string ask(const std::string& line);
};

// The only one of the answer's sites whose innermost frame is this function.
Json site_with(const Json& answer, const std::string& function);

std::vector<std::string> lines_of(std::string_view text);

}  // namespace nmt::test
