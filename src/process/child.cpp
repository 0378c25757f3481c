#include "process/child.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process/files.h"

namespace nmt::process {
namespace {

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// posix_spawn can neither hand on an ignored SIGCHLD nor run a script that has no #! line. The error is in `cause`.
[[gnu::noinline]] pid_t start(char* const* arguments, char* const* environment, const sigset_t& mask,
                              sighandler_t on_child, volatile int& cause) {
  const pid_t pid = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (pid != 0) return pid;
  signal(SIGCHLD, on_child);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  execvpe(arguments[0], arguments, environment);
  cause = errno;
  _exit(127);
}

// Whoever is at the other end of a pipe must see the command close it.
void let_go_of_streams() {
  const Descriptor null = open_file("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) dup2(null.get(), stream);
}

void stop_as_by_terminal() {
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTSTP);
  raise(SIGTSTP);
  sigprocmask(SIG_UNBLOCK, &stop, nullptr);
  sigprocmask(SIG_BLOCK, &stop, nullptr);
}

}  // namespace

StartError::StartError(const std::string& program, int cause)
    : Error(fmt::format(
          "cannot run {}: {}", program,
          cause == ENOENT && program.find('/') == std::string::npos ? "command not found" : std::strerror(cause))),
      cause_(cause) {}

Child::Child(const std::vector<std::string>& command, const std::vector<std::string>& environment) {
  const std::vector<char*> arguments = c_strings(command);
  const std::vector<char*> variables = c_strings(environment);
  sigfillset(&held_);
  // These two stop a whole background job, and us with it.
  sigdelset(&held_, SIGTTIN);
  sigdelset(&held_, SIGTTOU);
  sigset_t original;
  sigprocmask(SIG_BLOCK, &held_, &original);

  volatile int cause = 0;
  pid_ = start(arguments.data(), variables.data(), original, signal(SIGCHLD, SIG_DFL), cause);
  if (pid_ < 0) throw StartError{command.front(), errno};
  if (cause != 0) {
    waitpid(pid_, nullptr, 0);
    throw StartError{command.front(), cause};
  }
  let_go_of_streams();
}

void Child::pass_on(const siginfo_t& signal) const {
  // A terminal signals its whole foreground group, so the command has that signal already. Only a hang-up goes to the
  // session's leader alone.
  const bool is_hang_up = signal.si_signo == SIGHUP && getsid(0) == getpid();
  const bool from_terminal = signal.si_code == SI_KERNEL && signal.si_signo != SIGALRM && !is_hang_up;
  const bool has_it = from_terminal && getpgid(pid_) == getpgrp();
  const bool is_echo = signal.si_code <= 0 && (signal.si_pid == pid_ || signal.si_pid == getpid());
  if (!has_it && !is_echo) {
    signal.si_code == SI_QUEUE ? sigqueue(pid_, signal.si_signo, signal.si_value) : kill(pid_, signal.si_signo);
  }
  if (signal.si_signo == SIGTSTP) stop_as_by_terminal();
}

// As the first process of a container, we also inherit every orphan.
std::optional<int> Child::reap() const {
  int status = 0;
  for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (ended == pid_) return status;
  }
  return std::nullopt;
}

std::optional<int> Child::wait_for(std::chrono::milliseconds time) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + time;
  for (std::chrono::nanoseconds left = time; left.count() > 0; left = deadline - Clock::now()) {
    const timespec timeout{left.count() / 1'000'000'000, left.count() % 1'000'000'000};
    siginfo_t signal;
    if (sigtimedwait(&held_, &signal, &timeout) < 0) continue;
    if (signal.si_signo != SIGCHLD) {
      pass_on(signal);
    } else if (const std::optional<int> status = reap()) {
      return status;
    }
  }
  return std::nullopt;
}

int exit_status_of(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

}  // namespace nmt::process
