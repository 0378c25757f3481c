"""Prints how long each command takes on a running process, by the number of sites in its record."""

import argparse
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import print_line
from measure import Cost, Tool, measure
from workloads import Workload

SITE_COUNTS = (1_000, 100_000, 1_000_000)
HISTORY_SECONDS = 10  # `why` needs eight
SECONDS_PER_CELL = 0.5
MOST_ROUNDS = 10

# In the order that they run: `diff` reads what `snapshot` wrote.
COMMANDS = {
    "ls": "ls",
    "report": "report {pid}",
    "sites": "sites {pid}",
    "sites --json": "sites {pid} --json",
    "why": "why {pid}",
    "top --once": "top {pid} --once",
    "limit": "limit {pid} total=8g",
    "snapshot": "snapshot {pid} -o {scratch}/before.nmt",
    "diff": "diff {scratch}/before.nmt {pid}",
    **{f"export {name}": "export {pid} --format " + name for name in ("pprof", "folded", "html", "prometheus")},
    "verify": "verify {pid}",
    "leaks": "leaks {pid}",
}


@contextmanager
def tracked(build: Path, program: str, *arguments: str) -> Iterator[int]:
    """The pid of one of the benchmark's programs, once it is ready."""
    environment = os.environ | {"LD_PRELOAD": str(build / "lib/libnmt.so")}
    command = [str(build / "bench" / program), *arguments]
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        if child.stdout is None or child.stdout.readline() != b"ready\n":
            raise SystemExit(f"{command} did not start")
        yield child.pid


def fastest(command: list[str], by_cpu: bool) -> str:
    """The time, or why there is none. A slow command runs only once."""
    workload = Workload(command[1], "commands", command, good_statuses=(0, 1))
    times: list[float] = []
    while len(times) < MOST_ROUNDS and sum(times) < SECONDS_PER_CELL:
        cost = measure(workload, Tool("nmt"))
        if not isinstance(cost, Cost):
            return cost
        times.append(cost.cpu_seconds if by_cpu else cost.seconds)
    return f"{min(times) * 1000:,.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("only", nargs="*", help="time just the commands whose names start so")
    parser.add_argument("--cpu", action="store_true", help="give CPU time, for a machine that is busy")
    arguments = parser.parse_intermixed_args()
    build = arguments.build.resolve()

    rows: dict[str, list[str]] = {name: [] for name in COMMANDS if name.startswith(tuple(arguments.only or [""]))}
    for sites in SITE_COUNTS:
        with ExitStack() as cleanup:
            scratch = cleanup.enter_context(TemporaryDirectory())
            pid = cleanup.enter_context(tracked(build, "many_sites", str(sites)))
            time.sleep(HISTORY_SECONDS)
            for name, cells in rows.items():
                words = [word.format(pid=pid, scratch=scratch) for word in COMMANDS[name].split()]
                cells.append(fastest([str(build / "bin/nmt"), *words], arguments.cpu))

    print("\nThe fastest run of each command on a running process, with output to /dev/null.\n")
    print_line(["command", *(f"{sites:,} sites" for sites in SITE_COUNTS)])
    print_line(["---"] * (1 + len(SITE_COUNTS)))
    for name, cells in rows.items():
        print_line([f"`{name}`", *cells])


if __name__ == "__main__":
    main()
