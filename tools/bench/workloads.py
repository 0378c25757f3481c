"""What the benchmark runs."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from subprocess import check_output

SOURCES = Path(__file__).parent / "workloads"

REAL = "real programs"
UNTUNED = "programs that nmt was not tuned to"
PURE = "pure allocation"
STRESS = "one weak spot each"
JAVA = "Java"


@dataclass(frozen=True)
class Workload:
    name: str
    group: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    options: str = ""  # for nmt, at both levels
    with_peers: bool = False  # the exact peers are too slow to run everywhere
    good_statuses: tuple[int, ...] = (0,)


def all_workloads(built: Path) -> list[Workload]:
    """`built` holds what `make bench` has compiled."""
    cc1plus = check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    churn = str(built / "churn")
    java = [str(built / "jdk/bin/java"), "-cp", str(built)]
    javac_arguments = ["--patch-module", f"jdk.compiler={built}/jdk.compiler", "-d", ".", f"@{built}/javac.files"]

    def real(name: str, *command: object, **environment: str) -> Workload:
        return Workload(name, REAL, [str(word) for word in command], environment, with_peers=True)

    def untuned(name: str, *command: object) -> Workload:
        return replace(real(name, *command), group=UNTUNED)

    def pattern(name: str, group: str) -> Workload:
        return Workload(name, group, [str(built / "patterns"), name])

    def shell_loop(name: str, body: str) -> Workload:
        return Workload(name, STRESS, ["bash", "-c", f"for ((i = 0; i < 500; i++)); do {body}; done"])

    return [
        real("python", "/usr/bin/python3", SOURCES / "work.py", PYTHONMALLOC="malloc"),
        real("sqlite", "sqlite3", ":memory:", f".read {SOURCES / 'work.sql'}"),
        real("perl", "perl", SOURCES / "work.pl"),
        real("cc1plus", cc1plus, "-quiet", "-O1", "-fpreprocessed", built / "compile_me.ii", "-o", "/dev/null"),
        real("node", "node", SOURCES / "work.js"),
        real("containers", built / "patterns", "containers"),
        untuned("bash", "bash", SOURCES / "work.bash"),
        untuned("clang", "clang++-22", "-O1", "-S", "-o", "/dev/null", SOURCES / "compile_me.cpp"),
        untuned("gawk", "gawk", "-f", SOURCES / "work.awk"),
        untuned("jq", "jq", "-n", "-f", SOURCES / "work.jq"),
        untuned("lua", "lua5.4", SOURCES / "work.lua"),
        untuned("ruby", "ruby", SOURCES / "work.rb"),
        Workload("churn-1", PURE, [churn, "1"], with_peers=True),
        Workload("churn-2", PURE, [churn, "2"]),
        Workload("churn-2, ceiling", PURE, [churn, "2"], options="--limit total=2m"),
        Workload("churn-2, rules", PURE, [churn, "2"], options="--category deep=function:*descend*"),
        *(pattern(name, PURE) for name in ("64-threads", "remote-frees", "realloc-growth", "aligned-blocks")),
        *(pattern(name, STRESS) for name in ("changing-stacks", "deep-stack", "million-stacks", "thread-churn")),
        *(pattern(name, STRESS) for name in ("large-blocks", "filled-buffers", "zeroed-blocks", "huge-realloc")),
        *(pattern(name, STRESS) for name in ("one-buffer", "untouched-calloc", "mapping-churn")),
        Workload("large-blocks, ceiling", STRESS, [str(built / "patterns"), "large-blocks"], options="--limit total=1g"),
        shell_loop("500 forks", "(:)"),
        shell_loop("500 commands", "/bin/true"),
        shell_loop("500 perl starts", "perl -e 1"),
        Workload("javac", JAVA, [str(built / "jdk/bin/javac"), *javac_arguments]),
        Workload("20 JVM starts", JAVA, ["bash", "-c", 'for _ in {1..20}; do "$@"; done', "-", *java, "Hello"]),
        Workload("NativeChurn.java", JAVA, [*java, "NativeChurn"]),
    ]
