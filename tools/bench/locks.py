"""Counts the atomic instructions for each allocation, with callgrind. A lock takes two, and all shared writes need one."""

import argparse
import re
import subprocess
from pathlib import Path

from bench import print_line
from measure import Tool, all_tools

# Two lengths of run, whose difference leaves out the start and the warm-up.
MILLIONS = (1, 2)


def count_events(tool: Tool, command: list[str]) -> list[int]:
    """Instructions, and those of them that lock the bus."""
    callgrind = ["valgrind", "--tool=callgrind", "--collect-bus=yes", "--callgrind-out-file=/dev/null"]
    settings = [f"{name}={value}" for name, value in tool.environment.items()]
    log = subprocess.run(
        [*callgrind, "--trace-children=yes", "env", *settings, *command], capture_output=True, text=True, check=True
    ).stderr
    return [int(count) for count in re.findall(r"Collected : (\d+) (\d+)", log)[-1]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    build = parser.parse_args().build.resolve()

    tools = [tool for tool in all_tools(build / "lib/libnmt.so") if not tool.is_exact_peer]
    print("\nFor each malloc and free of the churn workload: instructions, and atomic ones for each thousand.\n")
    print_line(["threads", *(tool.name for tool in tools)])
    print_line(["---"] * (1 + len(tools)))
    for threads in (1, 2, 8):
        cells = []
        for tool in tools:
            short, long = (count_events(tool, [str(build / "bench/churn"), str(threads), str(n)]) for n in MILLIONS)
            instructions, atomic = ((more - fewer) / threads / 1e6 for fewer, more in zip(short, long))
            cells.append(f"{instructions:.0f}; {atomic * 1000:.1f}")
        print_line([str(threads), *cells])


if __name__ == "__main__":
    main()
