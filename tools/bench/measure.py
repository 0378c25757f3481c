"""Runs one workload under one tool."""

import os
import resource
import signal
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

from workloads import Workload

PEER_ADDRESS_SPACE = 16 << 30
TIME_LIMIT_SECONDS = 30


@dataclass(frozen=True)
class Tool:
    name: str
    environment: dict[str, str] = field(default_factory=dict)
    prefix: list[str] = field(default_factory=list)
    is_exact_peer: bool = False


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_rss_kib: int


HOTSPOT = Tool("HotSpot detail", {"JAVA_TOOL_OPTIONS": "-XX:NativeMemoryTracking=detail"})


def all_tools(library: Path) -> list[Tool]:
    jemalloc = {"LD_PRELOAD": "libjemalloc.so.2"}
    return [
        Tool("glibc"),
        Tool("detail", {"LD_PRELOAD": str(library), "NMT_OPTIONS": "--level detail"}),
        Tool("summary", {"LD_PRELOAD": str(library), "NMT_OPTIONS": "--level summary"}),
        Tool("jemalloc", jemalloc),
        Tool("heaptrack -r", prefix=["heaptrack", "-r", "-o", "trace"], is_exact_peer=True),
        Tool("jemalloc prof", jemalloc | {"MALLOC_CONF": "prof:true,lg_prof_sample:0"}, is_exact_peer=True),
    ]


def environment_for(workload: Workload, tool: Tool) -> dict[str, str]:
    environment = os.environ | workload.environment | tool.environment
    if "NMT_OPTIONS" in tool.environment:
        environment["NMT_OPTIONS"] += " " + workload.options
    return environment


def measure(workload: Workload, tool: Tool) -> Cost | str:
    """The cost of one run, or why there is none."""

    def cap_memory() -> None:
        if tool.is_exact_peer:
            resource.setrlimit(resource.RLIMIT_AS, (PEER_ADDRESS_SPACE, PEER_ADDRESS_SPACE))

    with tempfile.TemporaryDirectory() as scratch:
        # A child's peak RSS starts at its parent's, so a small program has to be the parent.
        peak_file = Path(scratch) / "peak"
        settings = [f"{name}={value}" for name, value in environment_for(workload, tool).items()]
        began = time.perf_counter()
        child = subprocess.Popen(
            ["time", "--quiet", "-f", "%M", "-o", peak_file, "env", *settings, *tool.prefix, *workload.command],
            cwd=scratch,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=cap_memory,
        )
        watchdog = threading.Timer(TIME_LIMIT_SECONDS, os.killpg, (child.pid, signal.SIGKILL))
        watchdog.start()
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
        watchdog.cancel()
        if os.waitstatus_to_exitcode(child.returncode) not in workload.good_statuses:
            return f"over {TIME_LIMIT_SECONDS} s" if seconds >= TIME_LIMIT_SECONDS else "failed"
        return Cost(seconds, usage.ru_utime + usage.ru_stime, int(peak_file.read_text()))
