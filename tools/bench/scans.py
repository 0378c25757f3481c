"""Prints how long a scan takes by the number of blocks, and sets the scan at exit beside valgrind's."""

import argparse
import json
import os
import re
import resource
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from bench import print_line
from commands import fastest, tracked
from workloads import all_workloads

BLOCK_COUNTS = (1_000_000, 10_000_000, 100_000_000)
SHAPES = ("list", "shuffled-tree", "shuffled-list")
PROGRAMS = ("python", "sqlite", "perl", "cc1plus", "containers")
VALGRIND = ["valgrind", "--leak-check=full", "--run-libc-freeres=no", "--run-cxx-freeres=no"]


class Finding(NamedTuple):
    seconds: float
    lost_bytes: int
    lost_blocks: int

    def cells(self) -> list[str]:
        return [f"{self.lost_bytes:,} B in {self.lost_blocks:,}", f"{self.seconds:.2f} s"]


def print_heading(cells: list[str]) -> None:
    print()
    print_line(cells)
    print_line(["---"] * len(cells))


def print_scans(build: Path, by_cpu: bool) -> None:
    print_heading(["blocks", "`leaks`", "of that, paused", "`verify`", "`report`"])
    nmt = str(build / "bin/nmt")
    for shape in SHAPES:
        for count in BLOCK_COUNTS:
            with tracked(build, "many_blocks", str(count), shape) as pid:
                answer = json.loads(subprocess.check_output([nmt, "leaks", str(pid), "--json"]))
                times = [fastest([nmt, name, str(pid)], by_cpu) * 1000 for name in ("leaks", "verify", "report")]
            times.insert(1, answer["paused_ms"])
            print_line([f"{count:,}, {shape}", *(f"{milliseconds:,.0f} ms" for milliseconds in times)])


def timed(command: list[str], environment: dict[str, str], by_cpu: bool) -> tuple[float, str]:
    """Seconds, and what it wrote to stderr."""

    def clock() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime if by_cpu else time.perf_counter()

    began = clock()
    result = subprocess.run(command, env=os.environ | environment, capture_output=True, errors="replace", check=True)
    return clock() - began, result.stderr


def by_nmt(seconds: float, report: str) -> Finding:
    leaks = json.loads(report.splitlines()[-1])["leaks"]
    return Finding(seconds, leaks["bytes"], leaks["count"])


def by_valgrind(seconds: float, report: str) -> Finding:
    lost = re.findall(r"(?:definitely|indirectly) lost: (\d+) bytes in (\d+) blocks", report.replace(",", ""))
    return Finding(seconds, sum(int(size) for size, _ in lost), sum(int(count) for _, count in lost))


def print_agreement(build: Path, by_cpu: bool) -> None:
    print_heading(["program", "nmt: lost", "time", "valgrind: lost", "time", "ratio"])
    nmt = [str(build / "bin/nmt"), "run", "--leaks", "--json", "--"]
    for workload in all_workloads(build / "bench"):
        if workload.name not in PROGRAMS:
            continue
        ours = by_nmt(*timed(nmt + workload.command, workload.environment, by_cpu))
        theirs = by_valgrind(*timed(VALGRIND + workload.command, workload.environment, by_cpu))
        print_line([workload.name, *ours.cells(), *theirs.cells(), f"{theirs.seconds / ours.seconds:.0f}x"])


def main() -> None:
    tables = {"scans": print_scans, "valgrind": print_agreement}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--only", choices=tables, help="print just this table")
    parser.add_argument("--cpu", action="store_true", help="give CPU time, for a machine that is busy")
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else tables:
        tables[name](arguments.build.resolve(), arguments.cpu)


if __name__ == "__main__":
    main()
