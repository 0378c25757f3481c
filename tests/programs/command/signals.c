// Prints the number of each signal that it gets, until SIGTERM.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
  sigset_t wanted;
  sigemptyset(&wanted);
  const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGTERM};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; ++i) sigaddset(&wanted, numbers[i]);
  sigprocmask(SIG_BLOCK, &wanted, NULL);
  setvbuf(stdout, NULL, _IOLBF, 0);
  printf("ready %d\n", getpid());
  for (siginfo_t signal; sigwaitinfo(&wanted, &signal) != SIGTERM;) printf("got %d\n", signal.si_signo);
  return 0;
}
