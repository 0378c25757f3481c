#include "support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <ctime>
#include <stdexcept>
#include <utility>

#include "process/files.h"
#include "support/product.h"

namespace nmt::test {
namespace {

constexpr long kPatienceSeconds = 300;

std::vector<char*> pointers_to(const Words& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Words with_own_environment(Words environment) {
  const Words added = environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name{*entry, std::strcspn(*entry, "=") + 1};
    bool is_replaced = false;
    for (const std::string& other : added) is_replaced = is_replaced || other.starts_with(name);
    if (!is_replaced) environment.emplace_back(*entry);
  }
  return environment;
}

void close_once(int& descriptor) {
  if (descriptor >= 0) close(std::exchange(descriptor, -1));
}

}  // namespace

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Process::Process(const Words& command, const Words& environment) : deadline_(std::time(nullptr) + kPatienceSeconds) {
  std::signal(SIGPIPE, SIG_IGN);
  const rlimit no_core_files{};
  setrlimit(RLIMIT_CORE, &no_core_files);

  std::array<std::array<int, 2>, 3> pipes{};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // What a program drops in its current folder, as a crashing JVM does its logs, must not land in the checkout.
  static const TempDir current_folder;
  posix_spawn_file_actions_addchdir_np(&actions, current_folder.path().c_str());
  for (int stream = 0; stream < 3; ++stream) {
    if (pipe2(pipes[stream].data(), O_CLOEXEC) != 0) throw std::runtime_error("no pipe");
    posix_spawn_file_actions_adddup2(&actions, pipes[stream][stream == 0 ? 0 : 1], stream);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  const int error = posix_spawnp(&pid_, command.at(0).c_str(), &actions, &attributes, pointers_to(command).data(),
                                 pointers_to(with_own_environment(environment)).data());
  posix_spawn_file_actions_destroy(&actions);
  for (int* end : {&pipes[0][0], &pipes[1][1], &pipes[2][1]}) close_once(*end);
  input_ = pipes[0][1];
  output_ = pipes[1][0];
  errors_ = pipes[2][0];
  if (error != 0) throw std::runtime_error("cannot run " + command[0] + ": " + std::strerror(error));
}

Process::~Process() {
  if (!is_reaped_) {
    ::kill(-pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  for (int* descriptor : {&input_, &output_, &errors_}) close_once(*descriptor);
}

void Process::allow_seconds(long seconds) { deadline_ = std::time(nullptr) + seconds; }

// False once both streams have ended.
bool Process::read_some() {
  if (output_ < 0 && errors_ < 0) return false;
  if (std::time(nullptr) > deadline_)
    throw std::runtime_error("the process hangs; it said: " + outcome_.out + outcome_.err);
  std::array<pollfd, 2> streams{{{output_, POLLIN, 0}, {errors_, POLLIN, 0}}};
  poll(streams.data(), streams.size(), 1000);
  for (const pollfd& stream : streams) {
    if (stream.revents == 0) continue;
    const bool is_output = &stream == streams.data();
    std::array<char, 65536> buffer;
    const ssize_t size = read(stream.fd, buffer.data(), buffer.size());
    if (size > 0) (is_output ? outcome_.out : outcome_.err).append(buffer.data(), size);
    if (size == 0) close_once(is_output ? output_ : errors_);
  }
  return true;
}

std::string Process::wait_for_line(std::string_view prefix) {
  do {
    for (std::size_t end = 0; (end = outcome_.out.find('\n', scanned_)) != std::string::npos;) {
      const std::string line = outcome_.out.substr(scanned_, end - scanned_);
      scanned_ = end + 1;
      if (line.starts_with(prefix)) return line.substr(prefix.size());
    }
  } while (read_some());
  throw std::runtime_error("no line starts with '" + std::string{prefix} + "'; it said: " + outcome_.out +
                           outcome_.err);
}

void Process::send(std::string_view input) {
  if (!process::write_all(input_, input)) throw std::runtime_error("the process takes no input");
}

void Process::kill(int signal) const { ::kill(pid_, signal); }

Outcome Process::finish() {
  close_once(input_);
  while (read_some()) {
  }
  int status = 0;
  if (!std::exchange(is_reaped_, true) && waitpid(pid_, &status, 0) == pid_) {
    outcome_.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return outcome_;
}

Outcome run(const Words& command, const Words& environment) { return Process{command, environment}.finish(); }

}  // namespace nmt::test
