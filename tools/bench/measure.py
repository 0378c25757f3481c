"""Runs one workload under some tools."""

import os
import resource
import select
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from workloads import Workload

PEER_ADDRESS_SPACE = 16 << 30
TIME_LIMIT_SECONDS = 30
TURN_SECONDS = 0.05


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


class Run:
    """A workload under a tool, which runs only while it has its turn."""

    def __init__(self, workload: Workload, tool: Tool, scratch: Path) -> None:
        self.workload, self.tool, self.scratch = workload, tool, scratch
        self.child: subprocess.Popen[bytes] | None = None
        self.seconds = 0.0
        self.result: Cost | str | None = None

    def start(self) -> subprocess.Popen[bytes]:
        def cap_memory() -> None:
            if self.tool.is_exact_peer:
                resource.setrlimit(resource.RLIMIT_AS, (PEER_ADDRESS_SPACE, PEER_ADDRESS_SPACE))

        settings = [f"{name}={value}" for name, value in environment_for(self.workload, self.tool).items()]
        # A child's peak RSS starts at its parent's, so a small program has to be the parent.
        return subprocess.Popen(
            ["time", "--quiet", "-f", "%M", "-o", "peak", "env", *settings, *self.tool.prefix, *self.workload.command],
            cwd=self.scratch,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=cap_memory,
        )

    def take_turn(self, most_seconds: float) -> None:
        began = time.perf_counter()
        child = self.child = self.child or self.start()
        os.killpg(child.pid, signal.SIGCONT)
        with open(os.pidfd_open(child.pid), "rb") as ending:
            has_ended = bool(select.select([ending], [], [], most_seconds)[0])
        self.seconds += time.perf_counter() - began
        if has_ended:
            _, child.returncode, usage = os.wait4(child.pid, 0)
            if os.waitstatus_to_exitcode(child.returncode) in self.workload.good_statuses:
                self.result = Cost(self.seconds, usage.ru_utime + usage.ru_stime, int((self.scratch / "peak").read_text()))
            else:
                self.result = "failed"
        elif self.seconds >= TIME_LIMIT_SECONDS:
            self.abandon()
            self.result = f"over {TIME_LIMIT_SECONDS} s"
        else:
            os.killpg(child.pid, signal.SIGSTOP)

    def abandon(self) -> None:
        if self.child is not None and self.child.returncode is None:
            os.killpg(self.child.pid, signal.SIGKILL)
            self.child.wait()


def measure_in_turns(workload: Workload, tools: list[Tool]) -> list[Cost | str]:
    """The cost of one run under each tool, or why there is none.

    A shared machine's speed changes by half within seconds. So the runs take short turns, and all meet the same changes.
    """
    with ExitStack() as cleanup:
        runs = [Run(workload, tool, Path(cleanup.enter_context(tempfile.TemporaryDirectory()))) for tool in tools]
        for run in runs:
            cleanup.callback(run.abandon)
        while waiting := [run for run in runs if run.result is None]:
            for run in waiting:
                run.take_turn(TURN_SECONDS if len(waiting) > 1 else TIME_LIMIT_SECONDS - run.seconds)
    return [run.result for run in runs if run.result is not None]


def measure(workload: Workload, tool: Tool) -> Cost | str:
    return measure_in_turns(workload, [tool])[0]
