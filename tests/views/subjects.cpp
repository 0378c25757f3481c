#include "views/subjects.h"

#include <chrono>
#include <csignal>
#include <thread>

#include "support/answers.h"

namespace nmt::test {
namespace {

constexpr const char* kPythonService = R"(
import ctypes, os, select, sys
extension = ctypes.PyDLL(sys.argv[1])
print("ready", os.getpid(), flush=True)
while not select.select([0], [], [], 0.02)[0]:
    extension.encode_name()
    extension.encode_address()
)";

class Cast {
 public:
  Cast() {
    const std::string server = program("cases/server");
    const std::string habits = program("views/habits");
    Process killed{nmt_run({"-o", subjects_.killed_server}, {server})};
    Process summary{{server}, preloaded("--level summary -o " + subjects_.summary_server)};
    Process leaking{{habits}, preloaded()};
    Process harmless{{habits, "harmless"}, preloaded()};
    Process idle{{habits, "idle"}, preloaded()};
    Process python{{"/usr/bin/python3", "-c", kPythonService, program("views/libextension.so")},
                   preloaded() + Words{"PYTHONMALLOC=malloc"}};
    const pid_t killed_pid = std::stoi(killed.wait_until_ready());
    for (Process* process : {&summary, &leaking, &harmless, &idle, &python}) process->wait_until_ready();
    std::this_thread::sleep_for(std::chrono::seconds{14});

    subjects_.leaking_habits = snapshot(leaking, "leaking");
    subjects_.harmless_habits = snapshot(harmless, "harmless");
    subjects_.idle_habits = snapshot(idle, "idle");
    subjects_.python_extension = snapshot(python, "python");
    subjects_.server_snapshot = snapshot(leaking_server_, "server");
    ::kill(killed_pid, SIGKILL);
    for (Process* process : {&killed, &summary, &leaking, &harmless, &idle, &python}) process->finish();
  }
  Cast(const Cast&) = delete;
  Cast& operator=(const Cast&) = delete;
  ~Cast() {
    leaking_server_.finish();
    steady_server_.finish();
  }

  const Subjects& subjects() const { return subjects_; }

 private:
  std::string snapshot(const Process& process, const std::string& name) const {
    ask({"snapshot", std::to_string(process.pid()), "-o", directory_ / name});
    return directory_ / name;
  }

  TempDir directory_;
  Process leaking_server_{{program("cases/server")}, preloaded("--limit total=1g")};
  Process steady_server_{{program("cases/server"), "steady"}, preloaded()};
  Subjects subjects_{.leaking_server = leaking_server_.wait_until_ready(),
                     .steady_server = steady_server_.wait_until_ready(),
                     .killed_server = directory_ / "killed",
                     .summary_server = directory_ / "summary"};
};

}  // namespace

const Subjects& subjects() {
  static const Cast cast;
  return cast.subjects();
}

}  // namespace nmt::test
