"""What the studies share: profile a suite, check its verdicts against plain Java, and write the tables and plots.

A study checks that the agent changes no verdict, records all seven types, and leaves its store and results in WORK. Its
subject is a released jar: nothing here checks out or builds another project's sources.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

DRIVERS = Path(__file__).parent / "drivers"
TYPES = ["mc", "mcp", "bb", "bbe", "dup", "basic", "ifp", "slicep", "full"]
MIB = 1 << 20
SAMPLE_SECONDS = 0.25

Row = dict[str, str]


@dataclass(frozen=True)
class Verdict:
    passed: bool
    cause: str
    """For a failure, `timeout`, or the exception and where it was thrown."""


@dataclass(frozen=True)
class Subject:
    driver: str
    """The class under drivers/ whose `main` takes `data` and a test's name, and throws if the test fails."""
    data: Path
    tests: list[str]
    jars: list[Path]
    include: str
    metric: str
    heap_mib: int
    timeout_seconds: int
    defect_of: Callable[[str, Verdict], str | None]
    """Names the defect that a failing test reveals, if that is known."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    """Of all its processes together, less the JVMs' heaps."""


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=absolute, help="a folder for the subject, the store and the results")
    parser.add_argument("--difa", default="difa-profile", help="the binary (default: difa-profile on the path)")
    parser.add_argument("--store", type=absolute, help="where to record (default: WORK/store)")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every N-th test")
    parser.add_argument("--and-failing", action="store_true", help="with --every: also take all tests that fail")
    parser.add_argument("--profile", default="full", metavar="LIST", help="the types; fewer need --until profile")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), metavar="N", help="JVMs at once")
    parser.add_argument("--resume", action="store_true", help="keep the tests that the store already has")
    parser.add_argument("--until", choices=["prepare", "profile", "select"], help="stop after this step")
    parser.add_argument("--replications", type=int, default=1000, metavar="N", help="for `evaluate`")
    return parser


def absolute(path: str) -> Path:
    return Path(path).resolve()


def run_study(options: argparse.Namespace, prepare: Callable[[], Subject]) -> None:
    try:
        for tool in (options.difa, "java", "javac"):
            if shutil.which(tool) is None:
                sys.exit(f"error: `{tool}` was not found: put it on the path")
        options.work.mkdir(parents=True, exist_ok=True)
        Study(prepare(), options).run()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


class Study:
    def __init__(self, subject: Subject, options: argparse.Namespace) -> None:
        self.subject = subject
        self.options = options
        self.work: Path = options.work
        self.store: Path = options.store or self.work / "store"
        self.tests = subject.tests[:: 1 if options.and_failing else options.every]
        self.defects: dict[str, str] = {}

    def run(self) -> None:
        sources = [DRIVERS / f"{name}.java" for name in (self.subject.driver, "Verdicts")]
        (self.work / "classes").mkdir(exist_ok=True)
        javac = ["javac", "-Xlint:all", "-Werror", "-cp", self.class_path(), "-d", str(self.work / "classes")]
        subprocess.run([*javac, *map(str, sources)], check=True)
        write_lines(self.work / "tests.txt", self.tests)
        if self.options.until == "prepare":
            return
        verdicts = self.plain_verdicts()
        if self.options.and_failing:
            sample = set(self.tests[:: self.options.every])
            verdicts = {test: verdict for test, verdict in verdicts.items() if test in sample or not verdict.passed}
            self.tests = list(verdicts)
            write_lines(self.work / "tests.txt", self.tests)
        self.write_defects(verdicts)
        costs = {"profile": self.profile()}
        self.compare_verdicts(verdicts)
        if self.options.until != "profile":
            costs["report"] = self.write_report()
            costs["stats"] = self.count_features()
            costs["select"] = self.select()
        self.report_costs(costs)
        if self.options.until is None and self.defects:
            self.evaluate()

    def class_path(self) -> str:
        return os.pathsep.join(map(str, [self.work / "classes", *self.subject.jars]))

    def java(self) -> list[str]:
        """The heap is fixed and resident, so that the memory beyond it is known exactly."""
        heap = [f"-Xms{self.subject.heap_mib}m", f"-Xmx{self.subject.heap_mib}m", "-XX:+AlwaysPreTouch"]
        return ["java", *heap, "-XX:+UseSerialGC", "-cp", self.class_path()]

    def difa(self, *arguments: str) -> list[str]:
        return [self.options.difa, "--store", str(self.store), *arguments]

    def plain_verdicts(self) -> dict[str, Verdict]:
        """Runs the suite without the agent. A JVM stops at a test that hangs, and the next goes on from there."""
        print(f"Running {len(self.tests)} tests without the agent", file=sys.stderr)
        subject, results = self.subject, self.work / "plain-verdicts.tsv"
        results.write_text("test\tcause\n")
        command = [*self.java(), "Verdicts", subject.driver, str(subject.data), str(subject.timeout_seconds)]
        while remaining := self.tests[len(read_tsv(results)) :]:
            names = "\n".join(remaining).encode()
            subprocess.run([*command, str(results)], input=names, stdout=subprocess.DEVNULL, check=True)
        return {row["test"]: Verdict(not row["cause"], row["cause"]) for row in read_tsv(results)}

    def write_defects(self, verdicts: dict[str, Verdict]) -> None:
        for test, verdict in verdicts.items():
            if not verdict.passed and (defect := self.subject.defect_of(test, verdict)):
                self.defects[test] = defect
        if self.defects:
            write_tsv(self.work / "defects.tsv", ["test", "defect"], self.defects.items())

    def profile(self) -> Cost:
        subject = self.subject
        run = ["run", "--each-line", str(self.work / "tests.txt"), "--reuse-jvm", "--include", subject.include]
        run += ["--jobs", str(self.options.jobs), "--timeout", str(subject.timeout_seconds), "--fresh"]
        run += ["--profile", self.options.profile]
        run += ["--resume"] if self.options.resume else []
        command = self.difa(*run, "--", *self.java(), subject.driver, str(subject.data), "{}")
        return measure(command, subject.heap_mib)[0]

    def compare_verdicts(self, verdicts: dict[str, Verdict]) -> None:
        listed = json.loads(subprocess.check_output(self.difa("list", "--format", "json")))
        passed = {row["test"]: row["outcome"] == "pass" for row in listed}
        if differing := [test for test, verdict in verdicts.items() if passed.get(test) != verdict.passed]:
            sys.exit(f"error: {len(differing)} verdicts differ with the agent, such as {', '.join(differing[:5])}")
        failures = sum(not verdict.passed for verdict in verdicts.values())
        print(f"The {len(verdicts)} verdicts are the same with and without the agent: {failures} tests fail.")

    def measure_without_cache(self, *arguments: str) -> tuple[Cost, bytes]:
        if (cache := self.store / "cache").exists():
            shutil.rmtree(cache)
        return measure(self.difa(*arguments))

    def write_report(self) -> Cost:
        return self.measure_without_cache("report", "--output", str(self.work / "report.html"))[0]

    def count_features(self) -> Cost:
        cost, output = self.measure_without_cache("stats", "--format", "json")
        columns = ["profile", "features", "unique"]
        self.report("features.tsv", columns, [[row[column] for column in columns] for row in json.loads(output)])
        return cost

    def select(self) -> Cost:
        """Reports a cover of each type. The cost is that of all the selections together, with the cache of `stats`."""
        rows, costs = [], []
        defect_count = len(set(self.defects.values()))
        for kind in TYPES:
            cover = ["select", "--by", "coverage", "--ignore-outcomes", "--profile", kind]
            cost, output = measure(self.difa(*cover, "--format", "json"))
            selected = [row["test"] for row in json.loads(output)]
            revealed = len({self.defects[test] for test in selected if test in self.defects})
            shares = [percentage(len(selected), len(self.tests)), percentage(revealed, defect_count)]
            rows.append([kind, len(selected), shares[0], revealed if defect_count else "", shares[1]])
            costs.append(cost)
        self.report("selected.tsv", ["profile", "tests", "% of tests", "defects", "% of defects"], rows)
        seconds, cpu_seconds = sum(cost.seconds for cost in costs), sum(cost.cpu_seconds for cost in costs)
        return Cost(seconds, cpu_seconds, max(cost.peak_mib for cost in costs))

    def report_costs(self, costs: dict[str, Cost]) -> None:
        rows = [[step, f"{c.seconds:.1f}", f"{c.cpu_seconds:.1f}", f"{c.peak_mib:.0f}"] for step, c in costs.items()]
        self.report("costs.tsv", ["step", "seconds", "CPU seconds", "peak MiB beyond the heaps"], rows)
        size = sum(file.stat().st_size for file in self.store.rglob("*") if file.is_file())
        self.report("store.tsv", ["tests", "store MB"], [[len(self.tests), f"{size / 1e6:.1f}"]])

    def evaluate(self) -> None:
        evaluate = ["evaluate", "--defects", str(self.work / "defects.tsv"), "--metric", self.subject.metric]
        evaluate += ["--replications", str(self.options.replications), "--plot", str(self.work / "evaluation.svg")]
        cost, output = measure(self.difa(*evaluate, "--format", "tsv"))
        (self.work / "evaluation.tsv").write_bytes(output)
        print(f"\nEvaluating took {cost.seconds:.0f} s, {cost.cpu_seconds:.0f} s of CPU and {cost.peak_mib:.0f} MiB.")
        print(f"The techniques are compared in evaluation.tsv and evaluation.svg, in {self.work}")

    def report(self, file: str, columns: list[str], rows: Sequence[Sequence[object]]) -> None:
        """Prints a table, and keeps it in the work folder."""
        write_tsv(self.work / file, columns, rows)
        lines = [columns, *([str(cell) for cell in row] for row in rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        print("", *("  ".join(map(str.rjust, line, widths)) for line in lines), sep="\n", flush=True)


def measure(command: list[str], heap_mib: int = 0) -> tuple[Cost, bytes]:
    """Runs a command that must succeed, and returns its cost and output."""
    start, peak_mib = time.monotonic(), 0.0
    with tempfile.TemporaryFile() as output, subprocess.Popen(command, stdout=output) as process:
        sampled = start
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            time.sleep(0.01)
            if time.monotonic() - sampled >= SAMPLE_SECONDS:
                peak_mib, sampled = max(peak_mib, resident_mib(process.pid, heap_mib)), time.monotonic()
        seconds = time.monotonic() - start
        _, status, usage = ended
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        # Sampling can miss a short peak, and the system knows that of the largest single process.
        largest_mib = usage.ru_maxrss / (MIB if sys.platform == "darwin" else 1024) - heap_mib
        return Cost(seconds, usage.ru_utime + usage.ru_stime, max(peak_mib, largest_mib)), output.read()


def resident_mib(root: int, heap_mib: int) -> float:
    """The memory of a process and its children, less a heap for each JVM."""
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,rss=,comm="], text=True, errors="replace")
    total = 0.0
    for pid, parent, kib, name in (line.split(maxsplit=3) for line in listing.splitlines()):
        if str(root) in (pid, parent):
            total += max(0, int(kib) / 1024 - (heap_mib if name.endswith("java") else 0))
    return total


def percentage(part: int, whole: int) -> str:
    return f"{100 * part / whole:.1f}" if whole else ""


def fetch_jar(coordinates: str, folder: Path) -> Path:
    _, artifact, version, *type_and_classifier = coordinates.split(":")
    jar = folder / f"{'-'.join([artifact, version, *type_and_classifier[1:]])}.jar"
    if not jar.exists():
        fetch = ["mvn", "-q", "-B", "dependency:copy", f"-Dartifact={coordinates}", f"-DoutputDirectory={folder}"]
        subprocess.run(fetch, cwd=folder, stdout=sys.stderr, check=True)
    return jar


def unpack(archive: Path, folder: Path) -> None:
    with tarfile.open(archive) as files:
        files.extractall(folder, filter="data")


def read_tsv(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, dialect="excel-tab"))


def write_tsv(path: Path, columns: list[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, dialect="excel-tab", lineterminator="\n").writerows([columns, *rows])


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
