"""Prints redis-server's throughput and tail latency under each allocator, as ratios to plain glibc."""

import argparse
import csv
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from bench import print_line
from measure import Tool, all_tools

LOAD = ["-n", "200000", "-r", "100000", "-d", "100", "-c", "20", "-P", "8", "-t", "set,lpush,lpop,hset,zadd"]


@dataclass(frozen=True)
class Service:
    requests_per_second: float
    p99_ms: float


def serve(tool: Tool) -> Service:
    """The geometric means over the commands of one run."""
    with tempfile.TemporaryDirectory() as scratch:
        socket = Path(scratch) / "socket"
        # Debian's server links jemalloc, so glibc's malloc too has to be put in front.
        environment = os.environ | {"LD_PRELOAD": "libc.so.6"} | tool.environment
        command = ["redis-server", "--port", "0", "--unixsocket", str(socket), "--save", ""]
        with subprocess.Popen(command, cwd=scratch, env=environment, stdout=subprocess.DEVNULL) as server:
            try:
                while not socket.exists() and server.poll() is None:
                    time.sleep(0.01)
                table = subprocess.check_output(["redis-benchmark", "-s", str(socket), "--csv", *LOAD], text=True)
            finally:
                server.terminate()
    rows = list(csv.DictReader(table.splitlines()))
    return Service(*(statistics.geometric_mean(float(row[key]) for row in rows) for key in ("rps", "p99_latency_ms")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    tools = [tool for tool in all_tools(arguments.build.resolve() / "lib/libnmt.so") if not tool.is_exact_peer]
    rounds = [[serve(tool) for tool in tools] for _ in range(arguments.rounds)]
    print()
    print_line(["redis-server", *(tool.name for tool in tools)])
    print_line(["---"] * (1 + len(tools)))
    plain, *others = (max(run.requests_per_second for run in runs) for runs in zip(*rounds))
    print_line(["throughput", f"{plain:,.0f}/s", *(f"{other / plain:.2f}" for other in others)])
    plain, *others = (min(run.p99_ms for run in runs) for runs in zip(*rounds))
    print_line(["p99 latency", f"{plain:.2f} ms", *(f"{other / plain:.2f}" for other in others)])


if __name__ == "__main__":
    main()
