#!/usr/bin/env python3
"""Makes up workloads and flags, and records what a real HotSpot 8 does with them.

usage: vary.py JAVA FOLDER FIRST_SEED COUNT

Writes FOLDER/SEED.heap and FOLDER/oracle.jsonl, for compare.py. A case is left out, and the next seed takes its place, if
three runs of the JVM disagree on it, or if the JVM thrashes without end.
"""
import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

import record
from compare import K, Row

M = K * K
LONGEST_RUN_SECONDS = 30
COLLECTORS = [["-XX:+UseSerialGC"], ["-XX:+UseParallelGC", "-XX:-UseAdaptiveSizePolicy"], ["-XX:+UseConcMarkSweepGC"],
              ["-XX:+UseSerialGC"], ["-XX:+UseParallelGC", "-XX:-UseAdaptiveSizePolicy", "-XX:-UseParallelOldGC"]]


class Case:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.heap = self.random.randrange(20, 100, 2) * M
        self.flags = list(COLLECTORS[seed % len(COLLECTORS)])
        self.pools: list[str] = []
        self.lines: list[str] = []
        self.choose_flags()
        phases = [self.sessions, self.sessions, self.cache, self.batches, self.large_objects, self.leak,
                  self.direct_buffers, self.loaders]
        for phase in self.random.sample(phases, self.random.choice([1, 1, 2])):
            phase()

    def script(self) -> str:
        return "\n".join(self.pools + self.lines) + "\n"

    def maybe(self, chance: float, flag: str, *values: object) -> None:
        if self.random.random() < chance:
            self.flags.append(flag.format(self.random.choice(values or [""])))

    def choose_flags(self) -> None:
        initial = self.random.choice([self.heap] * 3 + [self.heap // 2]) // M
        self.flags += [f"-Xms{initial}m", f"-Xmx{self.heap // M}m"]
        if self.random.random() < 0.6:
            self.flags.append(f"-Xmn{self.random.randint(max(initial // 5, 3), initial // 2)}m")
        else:
            self.maybe(0.5, "-XX:NewRatio={}", 1, 3, 4)
        self.maybe(0.3, "-XX:SurvivorRatio={}", 2, 3, 4, 6, 10)
        self.maybe(0.2, "-XX:MaxTenuringThreshold={}", 0, 1, 2, 4, 8)
        self.maybe(0.15, "-XX:TargetSurvivorRatio={}", 20, 70, 90)
        self.maybe(0.15, "-XX:PretenureSizeThreshold={}", "64k", "256k", "1m")
        self.maybe(0.15, "-XX:-UseTLAB")
        self.maybe(0.1, "-XX:+DisableExplicitGC")
        if "-XX:+UseConcMarkSweepGC" in self.flags:
            self.maybe(0.8, "-XX:CMSInitiatingOccupancyFraction={}", 40, 50, 60, 70, 80)
            self.maybe(0.8, "-XX:+UseCMSInitiatingOccupancyOnly")

    def size(self, *means: int) -> tuple[str, int]:
        mean = self.random.choice(means or [300, K, 2 * K, 4 * K, 16 * K, 48 * K])
        return self.random.choice([str(mean), f"{mean // 2}..{mean * 3 // 2}"]), mean

    def share(self, low: float, high: float) -> int:
        return int(self.heap * self.random.uniform(low, high))

    def pool(self, slots: int) -> str:
        name = f"pool{len(self.pools)}"
        self.pools.append(f"pool {name} {max(slots, 1)}")
        return name

    @staticmethod
    def loop(times: int, *body: str) -> list[str]:
        return [f"repeat {max(times, 1)}", *(f"  {line}" for line in body), "end"]

    def garbage(self, about: int) -> list[str]:
        size, mean = self.size(K, 4 * K, 8 * K)
        return self.loop(about // mean, f"new {size}") if about > 2 * mean else [f"new {about}"]

    def keep(self, live: int, garbage_ratio: int, total: int) -> None:
        size, mean = self.size()
        pool = self.pool(live // mean)
        body = [f"new {size} into {pool}", *self.garbage(mean * garbage_ratio)]
        rounds = total // (mean * (garbage_ratio + 1))
        if "-XX:+UseConcMarkSweepGC" in self.flags:
            self.lines += self.loop(40, *self.loop(rounds // 40, *body), "sleep 20")
        else:
            self.lines += self.loop(rounds, *body)

    def sessions(self) -> None:
        self.keep(self.share(0.01, 0.45), self.random.randint(1, 3), self.share(3, 10))

    def cache(self) -> None:
        self.keep(self.share(0.02, 0.2), self.random.randint(10, 60), self.share(4, 10))

    def leak(self) -> None:
        self.keep(self.heap * 2, 1, self.heap * 3)

    def batches(self) -> None:
        size, mean = self.size()
        pool = self.pool(self.share(0.03, 0.3) // mean)
        self.lines += self.loop(self.random.randint(3, 9), *self.loop(self.share(0.2, 0.7) // mean, f"new {size} into {pool}"),
                                f"clear {pool}", self.random.choice(["gc", "sleep 20"]))

    def large_objects(self) -> None:
        size, _ = self.size(self.share(0.01, 0.05), self.share(0.05, 0.25))
        self.lines += self.loop(self.random.randint(8, 30), f"new {size} into {self.pool(self.random.randint(1, 3))}",
                                *self.garbage(self.share(0.02, 0.3)))

    def direct_buffers(self) -> None:
        self.maybe(0.7, "-XX:MaxDirectMemorySize={}m", 8, 16, 24, 40)
        size, _ = self.size(64 * K, 256 * K, M)
        self.lines += self.loop(self.random.randint(150, 500), f"direct {size} into {self.pool(self.random.choice([2, 6, 20, 400]))}",
                                *self.garbage(self.random.choice([100, 40 * K, 400 * K])))

    def loaders(self) -> None:
        self.maybe(0.6, "-XX:MetaspaceSize={}m", 8, 12, 16, 32)
        self.maybe(0.6, "-XX:MaxMetaspaceSize={}m", 20, 24, 32, 48)
        classes, count = self.random.choice([(1, 9000), (3, 6000), (10, 3000), (40, 800), (100, 400)])
        self.lines += self.loop(count, f"loader {classes} into {self.pool(count // self.random.choice([1, 8, 60]))}")


def steady_row(java: str, classes: str, script: Path, flags: list[str]) -> Row | None:
    try:
        results = [record.run(java, classes, str(script), flags, f"{classes}/gc.log", LONGEST_RUN_SECONDS)
                   for _ in range(3)]
    except subprocess.TimeoutExpired:
        return None
    row = record.oracle_row(script.name, flags, results)
    return None if record.instability(row, results) else row


def main() -> None:
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    java, folder, seeds, wanted = sys.argv[1], Path(sys.argv[2]), itertools.count(int(sys.argv[3])), int(sys.argv[4])
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as classes, (folder / "oracle.jsonl").open("a") as oracle:
        record.compile_replay(java, classes)
        while wanted:
            seed = next(seeds)
            case, script = Case(seed), folder / f"{seed}.heap"
            script.write_text(case.script())
            row = steady_row(java, classes, script, case.flags)
            if row is None:
                print(f"{seed}: left out")
                script.unlink()
                continue
            print(json.dumps(row, separators=(",", ":")), file=oracle, flush=True)
            wanted -= 1


if __name__ == "__main__":
    main()
