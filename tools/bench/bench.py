"""Prints the cost of nmt and its peers, as ratios to plain glibc in the same run."""

import argparse
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path

from measure import HOTSPOT, Cost, Tool, all_tools, measure_in_turns
from workloads import JAVA, REAL, STRESS, Workload, all_workloads

RSS_TOOLS = ("detail", "summary")


@dataclass(frozen=True)
class Row:
    workload: Workload
    runs: dict[str, list[Cost]]
    failures: dict[str, str]
    by_cpu: bool

    def times(self, tool: str) -> list[float]:
        return [cost.cpu_seconds if self.by_cpu else cost.seconds for cost in self.runs[tool]]

    def ratios(self, tool: str) -> list[float]:
        """One for each round."""
        return [own / plain for own, plain in zip(self.times(tool), self.times("glibc"))]

    def time_ratio(self, tool: str) -> float:
        return statistics.median(self.ratios(tool))

    def rss_ratio(self, tool: str) -> float:
        def peak(name: str) -> float:
            return statistics.median(cost.peak_rss_kib for cost in self.runs[name])

        return peak(tool) / peak("glibc")

    def time_cell(self, tool: str) -> str:
        if not self.runs.get(tool):
            return self.failures.get(tool, "")
        if tool == "glibc":
            return f"{statistics.median(self.times(tool)):.2f} s"
        ratios = self.ratios(tool)
        spread = f" ±{(max(ratios) - min(ratios)) / 2:.2f}" if len(ratios) > 1 else ""
        return f"{self.time_ratio(tool):.2f}{spread}"


def run_row(workload: Workload, tools: list[Tool], rounds: int, by_cpu: bool) -> Row:
    row = Row(workload, {tool.name: [] for tool in tools}, {}, by_cpu)
    for round_number in range(rounds):
        with_peers = workload.with_peers and round_number == 0
        chosen = [tool for tool in tools if tool.name not in row.failures and (with_peers or not tool.is_exact_peer)]
        for tool, result in zip(chosen, measure_in_turns(workload, chosen)):
            if isinstance(result, str):
                row.failures[tool.name] = result
            else:
                row.runs[tool.name].append(result)
    return row


def print_line(cells: list[str]) -> None:
    print("| " + " | ".join(cell.ljust(18 if index == 0 else 13) for index, cell in enumerate(cells)) + " |", flush=True)


def print_group(group: str, workloads: list[Workload], tools: list[Tool], rounds: int, by_cpu: bool) -> list[Row]:
    if group == STRESS:
        tools = [tool for tool in tools if not tool.is_exact_peer]
    if group == JAVA:
        tools = [*(tool for tool in tools if not tool.is_exact_peer), HOTSPOT]
    names = [tool.name for tool in tools]
    print()
    print_line([group, *names, *(f"{name} RSS" for name in RSS_TOOLS)])
    print_line(["---"] * (1 + len(names) + len(RSS_TOOLS)))
    rows = []
    for workload in workloads:
        row = run_row(workload, tools, rounds, by_cpu)
        if any(name in row.failures for name in ("glibc", *RSS_TOOLS)):
            raise SystemExit(f"{workload.name}: {row.failures}")
        print_line([workload.name, *map(row.time_cell, names), *(f"{row.rss_ratio(name):.2f}" for name in RSS_TOOLS)])
        rows.append(row)

    def mean(ratios: list[float]) -> str:
        return f"**{statistics.geometric_mean(ratios):.2f}**" if len(ratios) == len(rows) else ""

    if group not in (STRESS, JAVA):
        times = [mean([row.time_ratio(name) for row in rows if row.runs[name]]) for name in names[1:]]
        print_line(["geometric mean", "", *times, *(mean([row.rss_ratio(name) for row in rows]) for name in RSS_TOOLS)])
    return rows


def draw_chart(rows: list[Row], path: Path) -> None:
    tools = ("summary", "detail", "heaptrack -r")
    table = "\n".join(
        " ".join([row.workload.name, *(f"{row.time_ratio(tool):.2f}" if row.runs.get(tool) else "NaN" for tool in tools)])
        for row in rows
    )
    script = f"$ratios << END\n{table}\nEND\n" + Path(__file__).with_name("chart.gnuplot").read_text()
    path.write_text(subprocess.check_output(["gnuplot"], input=script, text=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("only", nargs="*", help="run just the workloads or groups whose names start so")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--no-peers", action="store_true", help="leave out the slow, exact peers")
    parser.add_argument("--cpu", action="store_true", help="compare CPU time, for a machine that is busy")
    parser.add_argument("--chart", type=Path, help="also draw the real programs' times into this SVG file")
    arguments = parser.parse_intermixed_args()

    build = arguments.build.resolve()
    tools = [tool for tool in all_tools(build / "lib/libnmt.so") if not (arguments.no_peers and tool.is_exact_peer)]
    wanted = tuple(arguments.only or [""])
    workloads = [w for w in all_workloads(build / "bench") if w.name.startswith(wanted) or w.group.startswith(wanted)]
    print("Time over glibc's: the median of the rounds, ± half their range. RSS: peak over glibc's.")
    for group in dict.fromkeys(workload.group for workload in workloads):
        rows = print_group(group, [w for w in workloads if w.group == group], tools, arguments.rounds, arguments.cpu)
        if group == REAL and arguments.chart:
            draw_chart(rows, arguments.chart)


if __name__ == "__main__":
    main()
