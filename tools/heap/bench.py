#!/usr/bin/env python3
"""Times `nmt heap run` against a real HotSpot 8, with its JIT on, on the same scripts and flags.

usage: bench.py NMT JAVA [WORKLOAD...]

Prints a Markdown table of how many times faster the simulation is from start to exit, in wall time and, in brackets,
in CPU time. Each time is the least of several runs, which take turns.
"""
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from record import compile_replay

HERE = Path(__file__).resolve().parent
COLLECTORS = {"Serial": ["-XX:+UseSerialGC"],
              "Parallel": ["-XX:+UseParallelGC", "-XX:-UseParallelOldGC", "-XX:-UseAdaptiveSizePolicy"],
              "Parallel Old": ["-XX:+UseParallelOldGC", "-XX:-UseAdaptiveSizePolicy"],
              "CMS": ["-XX:+UseConcMarkSweepGC"]}
SMALL = [HERE.parents[1] / "tests/data/heap/workloads" / f"{name}.heap"
         for name in ("churn", "tenuring", "survivor-overflow", "explicit-gc", "direct-churn")]
# Scripts, heap flags, runs.
SETS = [(SMALL, ["-Xms32m", "-Xmx32m", "-Xmn10m"], 25),
        (sorted((HERE / "bench").glob("*.heap")), ["-Xms512m", "-Xmx512m", "-Xmn160m"], 2)]


class Seconds(NamedTuple):
    wall: float
    cpu: float


def measure(command: list[str]) -> Seconds:
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode != 0:
        sys.exit(f"bench: this failed: {' '.join(command)}")
    return Seconds(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)


def least(times: tuple[Seconds, ...]) -> Seconds:
    return Seconds(min(each.wall for each in times), min(each.cpu for each in times))


def compare(simulated: list[str], real: list[str], runs: int) -> tuple[Seconds, Seconds]:
    ours, theirs = map(least, zip(*((measure(simulated), measure(real)) for _ in range(runs))))
    return ours, theirs


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    nmt, java, *chosen = sys.argv[1:]
    print("| workload | CPU time, Serial |", " | ".join(COLLECTORS), "|\n|" + "---|" * (len(COLLECTORS) + 2))
    with tempfile.TemporaryDirectory() as classes:
        compile_replay(java, classes)
        for scripts, sizes, runs in SETS:
            for script in (each for each in scripts if not chosen or each.stem in chosen):
                pairs = [compare([nmt, "heap", "run", str(script), "--json", "--", *flags, *sizes],
                                 [java, *flags, *sizes, "-cp", classes, "Replay", str(script)], runs)
                         for flags in COLLECTORS.values()]
                cells = [f"{theirs.wall / ours.wall:.1f}x ({theirs.cpu / ours.cpu:.1f}x)" for ours, theirs in pairs]
                print(f"| {script.stem} | {pairs[0][0].cpu * 1000:.0f} ms |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
