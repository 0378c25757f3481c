"""Runs a command that ends in the `signals` program on a terminal, presses Ctrl-C, and prints what it got.

The command itself is stopped meanwhile. Otherwise a second SIGINT could merge with the first while that is pending.
"""

import os
import pty
import signal
import sys

pid, terminal = pty.fork()
if pid == 0:
    os.execvp(sys.argv[1], sys.argv[1:])
screen = os.fdopen(terminal, "rb", buffering=0)


def next_line() -> str:
    return screen.readline().decode().replace("^C", "").strip()


next_line()
os.kill(pid, signal.SIGSTOP)
os.waitpid(pid, os.WUNTRACED)
os.write(terminal, b"\x03")
print(next_line())
os.kill(pid, signal.SIGCONT)
os.kill(pid, signal.SIGUSR2)
print(next_line())
os.kill(pid, signal.SIGTERM)
os.waitpid(pid, 0)
