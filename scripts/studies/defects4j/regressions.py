#!/usr/bin/env python3
"""Plays each bug of Defects4J as a regression: records the fixed version, and asks `affected` about the faulty one.

    cargo build --release --example evidence --package difa-impact
    scripts/studies/defects4j/regressions.py SUBJECTS WORK --evidence target/release/examples/evidence

See harness.py for SUBJECTS and WORK. Needs SciPy. Each bug's figures go into WORK/regressions.tsv. "Held out" is the
order by weights that were fitted without the bug's project. The weights that it prints last, which are fitted on all,
belong in crates/impact/src/due/ranking.rs.
"""

import argparse
import json
import math
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean

from bugs import Bug
from harness import Recording, argument_parser, built_bugs, cached, record, recorded, revealing_tests
from ranking import Candidates, fit, read_candidates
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


def difa_json(difa: str, recording: Recording, folder: Path, *arguments: str) -> list[dict[str, str]]:
    command = [shutil.which(difa) or difa, "--store", str(recording.store), *arguments, "--format", "json"]
    rows: list[dict[str, str]] = json.loads(subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL))
    return rows


def affected(bug: Bug, recording: Recording, difa: str) -> list[str]:
    classes = ["--classes", str(bug.faulty.classes), "--classes", str(bug.faulty.test_classes)]
    return [row["test"] for row in difa_json(difa, recording, bug.faulty.folder, "affected", *classes)]


def by_changed_class(bug: Bug, recording: Recording, difa: str) -> list[str]:
    """As Ekstazi selects: every test of a test class in which any test ran a class whose file differs."""
    changed_classes = set()
    for file in bug.fixed.classes.rglob("*.class"):
        name = file.relative_to(bug.fixed.classes)
        if not (bug.faulty.classes / name).exists() or (bug.faulty.classes / name).read_bytes() != file.read_bytes():
            changed_classes.add(".".join(name.with_suffix("").parts))
    with tempfile.TemporaryDirectory() as folder:
        matrix = Path(folder) / "methods.tsv"
        export = [difa, "--store", str(recording.store), "export", "--to", "tsv", "--profile", "mc", "--output"]
        subprocess.run([*export, str(matrix)], stderr=subprocess.DEVNULL, check=True)
        rows = read_tsv(matrix)
    ran = (row for row in rows if row["feature"].removeprefix("mc ").split("(")[0].rsplit(".", 1)[0] in changed_classes)
    classes = {row["test"].split("#")[0] for row in ran}
    return [test for test in recording.outcomes if test.split("#")[0] in classes]


def measure(bug: Bug, recording: Recording, revealing: set[str], options: argparse.Namespace) -> dict[str, Result]:
    suite, due = recording.passing(), affected(bug, recording, options.difa)
    by_class = cached(bug.folder / "by-class.json", by_changed_class, bug, recording, options.difa)
    return {
        "affected": in_order(due, suite, revealing),
        "affected, in random order": shuffled(set(due), suite, revealing),
        "by changed class, in random order": shuffled(set(by_class), suite, revealing),
        "every test, in random order": shuffled(suite, suite, revealing),
    }


def add_held_out(measured: dict[Bug, dict[str, Result]], candidates: dict[Bug, Candidates]) -> None:
    for project in {bug.project for bug in measured}:
        weights = fit([it for bug, it in candidates.items() if bug.project != project])
        for bug in (bug for bug in measured if bug.project == project):
            recording, results = recorded(bug.fixed), measured[bug]
            assert recording
            result = in_order(candidates[bug].order(weights), recording.passing(), revealing_tests(bug, recording))
            results["affected, held out"] = replace(result, share=results["affected"].share)


def print_means(title: str, bugs: list[dict[str, Result]]) -> None:
    print(f"\n{title}, {len(bugs)} bugs", " | ".join(COLUMNS), sep="\n")
    for selection in bugs[0]:
        columns = zip(*(results[selection].percentages() for results in bugs), strict=True)
        print(f"{selection:34}", *(f"{mean(column):6.1f}" for column in columns))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--evidence", required=True, help="the example program of difa-impact")
    options = parser.parse_args()
    measured: dict[Bug, dict[str, Result]] = {}
    candidates: dict[Bug, Candidates] = {}
    dropped_bugs, dropped_tests = [], 0
    for bug in built_bugs(options):
        recording = record(bug.fixed, "mc,bb,bbe", options.difa)
        if recording.is_whole and (revealing := revealing_tests(bug, recording)):
            measured[bug] = measure(bug, recording, revealing, options)
            candidates[bug] = read_candidates(options.evidence, bug, recording, revealing)
            dropped_tests += len(recording.outcomes) - len(recording.passing())
        else:
            dropped_bugs.append(bug.name)
    add_held_out(measured, candidates)
    rows = ([bug.name, name, *it.percentages()] for bug, results in measured.items() for name, it in results.items())
    write_tsv(options.work / "regressions.tsv", ["bug", *COLUMNS], rows)
    for project in sorted({bug.project for bug in measured}):
        print_means(project, [results for bug, results in measured.items() if bug.project == project])
    print_means("All", list(measured.values()))
    print(f"\nDropped: {dropped_tests} tests that fail on a fixed version, and {len(dropped_bugs)} bugs", *dropped_bugs)
    print("Weights:", *(f"{weight:.2f}" for weight in fit(list(candidates.values()))))


if __name__ == "__main__":
    main()
