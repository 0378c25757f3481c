#!/usr/bin/env python3
"""Times `nmt heap run` against a real HotSpot 8, with its JIT on, on the same scripts and flags.

usage: bench.py NMT JAVA

Each time is the least wall time of several runs, from start to exit. Prints a Markdown table.
"""
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from record import compile_replay

HERE = Path(__file__).resolve().parent
COLLECTORS = {"Serial": ["-XX:+UseSerialGC"],
              "Parallel": ["-XX:+UseParallelGC", "-XX:-UseParallelOldGC", "-XX:-UseAdaptiveSizePolicy"],
              "Parallel Old": ["-XX:+UseParallelOldGC", "-XX:-UseAdaptiveSizePolicy"],
              "CMS": ["-XX:+UseConcMarkSweepGC"]}
SMALL = [HERE.parents[1] / "tests/data/heap/workloads" / f"{name}.heap"
         for name in ("churn", "tenuring", "survivor-overflow", "explicit-gc", "direct-churn")]
# Scripts, heap flags, runs.
SETS = [(SMALL, ["-Xms32m", "-Xmx32m", "-Xmn10m"], 9),
        (sorted((HERE / "bench").glob("*.heap")), ["-Xms512m", "-Xmx512m", "-Xmn160m"], 2)]


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def compare(simulated: list[str], real: list[str], runs: int) -> str:
    ours, theirs = map(min, zip(*((seconds(simulated), seconds(real)) for _ in range(runs))))
    return f"{ours * 1000:.1f} / {theirs * 1000:.0f} ms, {theirs / ours:.1f}x"


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    nmt, java = sys.argv[1:]
    print("| workload |", " | ".join(COLLECTORS), "|\n|" + "---|" * (len(COLLECTORS) + 1))
    with tempfile.TemporaryDirectory() as classes:
        compile_replay(java, classes)
        for scripts, sizes, runs in SETS:
            for script in scripts:
                cells = [compare([nmt, "heap", "run", str(script), "--json", "--", *flags, *sizes],
                                 [java, *flags, *sizes, "-cp", classes, "Replay", str(script)], runs)
                         for flags in COLLECTORS.values()]
                print(f"| {script.stem} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
