#!/usr/bin/env python3
"""Changes one method of Xerces at a time, and holds the gate for the XML conformance suite against the whole suite.

    scripts/studies/changed_verdicts.py work/items --changes 30

The subject is that of xerces.py, less the tests that fail, since those are always due. Each change negates a random
condition of a random method that the suite runs, in the jar. The gate starts from the same store each time, and the
verdicts that it must find come from plain Java. A change that makes a test hang is left out. Times are CPU seconds.
The full run is the gate's own command without --affected, with the same profile types.
"""

import json
import os
import random
import re
import shutil
import statistics
import subprocess
from pathlib import Path

from study import DRIVERS, argument_parser, fetch_jar, read_tsv, write_lines
from xerces import prepare

HANG_SECONDS = 5


class Suite:
    def __init__(self, work: Path, difa: str, reuses_jvm: bool) -> None:
        self.work, self.difa, self.reuses_jvm, self.subject = work, difa, reuses_jvm, prepare(work, None)
        self.jar, self.classes = work / "changed.jar", work / "classes"
        self.asm = [fetch_jar(f"org.ow2.asm:{name}:9.8", work) for name in ("asm", "asm-tree")]
        self.restore()
        self.compile(self.classes, [self.jar], "XercesDriver", "Verdicts")
        self.compile(work / "tools", self.asm, "Negations")
        self.java = ["java", "-XX:+UseSerialGC", "-cp", joined([self.classes, self.jar])]

    def compile(self, output: Path, jars: list[Path], *names: str) -> None:
        sources = [DRIVERS / f"{name}.java" for name in names]
        subprocess.run(["javac", "-cp", joined(jars), "-d", output, *sources], check=True)

    def restore(self) -> None:
        shutil.copy(self.subject.jars[0], self.jar)

    def change(self, method: str, seed: int) -> None:
        self.restore()
        class_path = joined([self.work / "tools", *self.asm])
        subprocess.run(
            ["java", "-cp", class_path, "Negations", self.jar, method, str(seed)], check=True, capture_output=True
        )

    def plain(self, tests: list[str]) -> tuple[set[str] | None, float]:
        """The tests that fail, unless one hangs, and the time."""
        table = self.work / "verdicts.tsv"
        table.write_text("test\tcause\n")
        command = [*self.java, "Verdicts", "XercesDriver", str(self.subject.data), str(HANG_SECONDS), str(table)]
        seconds = self.timed(command, "\n".join(tests))
        causes = {row["test"]: row["cause"] for row in read_tsv(table) if row["cause"]}
        return (None if "timeout" in causes.values() else set(causes)), seconds

    def run(self, store: str, *options: str) -> float:
        run = [self.difa, "--store", store, "run", *options, "--include", self.subject.include]
        run += ["--each-line", "tests.txt", *(["--reuse-jvm"] if self.reuses_jvm else [])]
        return self.timed([*run, "--", *self.java, "XercesDriver", str(self.subject.data), "{}"])

    def timed(self, command: list[str], given: str = "") -> float:
        before = sum(os.times()[2:4])
        with (self.work / "log.txt").open("a") as log:
            subprocess.run(command, cwd=self.work, input=given, text=True, stdout=log, stderr=log)
        return sum(os.times()[2:4]) - before

    def query(self, store: str, *arguments: str) -> str:
        command = [self.difa, "--store", store, *arguments]
        return subprocess.check_output(command, cwd=self.work, text=True, stderr=subprocess.DEVNULL)

    def failures(self, store: str) -> set[str]:
        rows = json.loads(self.query(store, "list", "--format", "json"))
        return {row["test"] for row in rows if row["outcome"] != "pass"}

    def methods_that_branch(self) -> list[str]:
        self.query("base", "export", "--to", "mtx", "--profile", "bb", "--output", "blocks.mtx")
        blocks = (self.work / "blocks.features.tsv").read_text().split()
        return sorted({block.split("@")[0].split(":")[-1] for block in blocks if "@" in block and "@0" not in block})


def joined(paths: list[Path]) -> str:
    return os.pathsep.join(map(str, paths))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--changes", type=int, default=30, metavar="N")
    parser.add_argument("--fresh-jvms", action="store_true", help="leave out --reuse-jvm")
    options = parser.parse_args()
    work: Path = options.work
    work.mkdir(parents=True, exist_ok=True)
    suite = Suite(work, options.difa, not options.fresh_jvms)
    failing = suite.plain(suite.subject.tests)[0] or set()
    tests = [test for test in suite.subject.tests if test not in failing][:: options.every]
    write_lines(work / "tests.txt", tests)
    for store in ("base", "full"):
        shutil.rmtree(work / store, ignore_errors=True)
    plain, full = suite.plain(tests)[1], suite.run("full", "--profile", "bb,bbe")
    first, idle = suite.run("base", "--affected"), suite.run("base", "--affected")
    print(f"{len(tests)} tests. Plain Java in one JVM: {plain:.1f}. Full run: {full:.1f}.")
    print(f"The gate at first: {first:.1f}. With nothing changed: {idle:.2f}.", flush=True)
    methods = suite.methods_that_branch()
    random.Random(0).shuffle(methods)
    results: list[tuple[float, int, int, int]] = []
    while len(results) < options.changes:
        method = methods.pop()
        try:
            suite.change(method, len(methods))
        except subprocess.CalledProcessError:
            # It has only switches and handlers.
            continue
        expected = suite.plain(tests)[0]
        if expected is None:
            print(f"{method}: a test hangs")
            continue
        shutil.rmtree(work / "gate", ignore_errors=True)
        shutil.copytree(work / "base", work / "gate")
        seconds = suite.run("gate", "--affected")
        found = suite.failures("gate")
        ran = int(re.findall(r"^Ran (\d+) test", (work / "log.txt").read_text(errors="replace"), re.MULTILINE)[-1])
        results.append((seconds, ran, len(expected), len(expected ^ found)))
        print(method, f"{seconds:.1f} s, ran {ran}, {len(expected)} fail, {len(expected ^ found)} differ", flush=True)
    times, ran_counts, changed, differing = zip(*results, strict=True)
    print(f"Mean: {statistics.mean(times):.1f} s, or {statistics.mean(times) / full:.2f} of the full run.")
    print(f"It ran {statistics.mean(ran_counts) / len(tests):.0%} of the tests.")
    print(
        f"{sum(map(bool, changed))} changes altered {sum(changed)} verdicts, and the gate differs on {sum(differing)}."
    )


if __name__ == "__main__":
    main()
