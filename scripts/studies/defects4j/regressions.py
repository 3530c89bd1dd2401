#!/usr/bin/env python3
"""Plays each bug of Defects4J as a regression: records the fixed version, and asks `affected` about the faulty one.

    scripts/studies/defects4j/regressions.py SUBJECTS WORK
    scripts/studies/defects4j/regressions.py SUBJECTS WORK --other /path/to/another/difa-profile

See harness.py for SUBJECTS and WORK. Each bug's figures go into WORK/regressions.tsv.
"""

import argparse
import json
import math
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from bugs import Bug
from harness import Recording, argument_parser, built_bugs, cached, record, recorded, revealing_tests
from study import read_tsv, write_tsv

COLUMNS = ["selection", "% of suite", "% with a revealing test", "% in the first 10%", "% in the first 5"]


@dataclass(frozen=True)
class Result:
    """Of one selection for one bug. Where the order is random, the last two are chances."""

    share: float
    reveals: float
    in_first_tenth: float
    in_first_five: float

    def percentages(self) -> list[float]:
        return [100 * value for value in (self.share, self.reveals, self.in_first_tenth, self.in_first_five)]


def in_order(tests: list[str], suite: set[str], revealing: set[str]) -> Result:
    tests = [test for test in tests if test in suite]
    found = [float(not revealing.isdisjoint(tests[:count])) for count in (len(tests), len(suite) // 10, 5)]
    return Result(len(tests) / len(suite), *found)


def shuffled(tests: set[str], suite: set[str], revealing: set[str]) -> Result:
    total, others = len(tests & suite), len((tests & suite) - revealing)
    counts = [min(count, total) for count in (total, len(suite) // 10, 5)]
    return Result(total / len(suite), *(1 - math.comb(others, count) / math.comb(total, count) for count in counts))


def affected(bug: Bug, recording: Recording, difa: str) -> list[str]:
    command = [shutil.which(difa) or difa, "--store", str(recording.store), "affected", "--format", "json"]
    command += ["--classes", str(bug.faulty.classes), "--classes", str(bug.faulty.test_classes)]
    output = subprocess.check_output(command, cwd=bug.faulty.folder, stderr=subprocess.DEVNULL)
    return [row["test"] for row in json.loads(output)]


def by_changed_class(bug: Bug, recording: Recording, difa: str) -> list[str]:
    """As Ekstazi selects: every test of a test class in which any test ran a class whose file differs."""
    changed = set()
    for file in bug.fixed.classes.rglob("*.class"):
        name = file.relative_to(bug.fixed.classes)
        if not (bug.faulty.classes / name).exists() or (bug.faulty.classes / name).read_bytes() != file.read_bytes():
            changed.add(".".join(name.with_suffix("").parts))
    with tempfile.TemporaryDirectory() as folder:
        matrix = Path(folder) / "methods.tsv"
        export = [difa, "--store", str(recording.store), "export", "--to", "tsv", "--profile", "mc", "--output"]
        subprocess.run([*export, str(matrix)], stderr=subprocess.DEVNULL, check=True)
        rows = read_tsv(matrix)
    ran_changed = (row for row in rows if row["feature"].split(":")[-1].split("(")[0].rsplit(".", 1)[0] in changed)
    classes = {row["test"].split("#")[0] for row in ran_changed}
    return [test for test in recording.outcomes if test.split("#")[0] in classes]


def measure(bug: Bug, recording: Recording, revealing: set[str], options: argparse.Namespace) -> dict[str, Result]:
    suite, due = recording.passing(), affected(bug, recording, options.difa)
    by_class = cached(bug.folder / "by-class.json", by_changed_class, bug, recording, options.difa)
    results = {
        "affected": in_order(due, suite, revealing),
        "affected, in random order": shuffled(set(due), suite, revealing),
        "by changed class, in random order": shuffled(set(by_class), suite, revealing),
        "every test, in random order": shuffled(suite, suite, revealing),
    }
    if options.other:
        other = cached(bug.folder / "other.json", affected, bug, recording, options.other)
        results["the other binary"] = in_order(other, suite, revealing)
    return results


def print_means(title: str, bugs: list[dict[str, Result]]) -> None:
    print(f"\n{title}, {len(bugs)} bugs", " | ".join(COLUMNS), sep="\n")
    for selection in bugs[0]:
        columns = zip(*(results[selection].percentages() for results in bugs), strict=True)
        print(f"{selection:34}", *(f"{mean(column):6.1f}" for column in columns))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--other", metavar="BINARY", help="another difa-profile, to ask about the same stores")
    parser.add_argument("--recorded", nargs="+", metavar="LABEL", help="take only the bugs that have such a store")
    options = parser.parse_args()
    measured: dict[Bug, dict[str, Result]] = {}
    dropped_bugs, dropped_tests = [], 0
    for bug in built_bugs(options):
        stores = filter(None, (recorded(bug.fixed, label) for label in options.recorded or []))
        recording = next(stores, None) if options.recorded else record(bug.fixed, "mc,bb,bbe", options.difa)
        if recording is None:
            continue
        if recording.is_whole and (revealing := revealing_tests(bug, recording)):
            measured[bug] = measure(bug, recording, revealing, options)
            dropped_tests += len(recording.outcomes) - len(recording.passing())
        else:
            dropped_bugs.append(bug.name)
    rows = ([bug.name, name, *it.percentages()] for bug, results in measured.items() for name, it in results.items())
    write_tsv(options.work / "regressions.tsv", ["bug", *COLUMNS], rows)
    for project in sorted({bug.project for bug in measured}):
        print_means(project, [results for bug, results in measured.items() if bug.project == project])
    print_means("All", list(measured.values()))
    print(f"\nDropped: {dropped_tests} tests that fail on a fixed version, and {len(dropped_bugs)} bugs", *dropped_bugs)


if __name__ == "__main__":
    main()
