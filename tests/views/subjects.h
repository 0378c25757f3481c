// Real processes with enough history. They all start at the first call, so the suite waits for them only once.
#pragma once

#include <string>

namespace nmt::test {

// Each is a TARGET.
struct Subjects {
  // Running, as cases/server.
  std::string leaking_server;  // under a total ceiling of 1 GiB
  std::string steady_server;
  // Records of 14 seconds.
  std::string server_snapshot;
  std::string killed_server;   // by SIGKILL, under `nmt run`
  std::string summary_server;  // it exited
  std::string leaking_habits;  // snapshots of views/habits
  std::string harmless_habits;
  std::string idle_habits;
  std::string python_extension;  // calls views/libextension, with PYTHONMALLOC=malloc
};

const Subjects& subjects();

}  // namespace nmt::test
