#!/usr/bin/env python3
"""Plays each real bug as a regression: asks `affected` about the faulty version, with the store of the fixed one.

    cargo build --release --example evidence --package difa-impact
    scripts/studies/defects4j/regressions.py STORES --evidence target/release/examples/evidence

See bugs.py for STORES, which must hold bugs of two projects or more. Needs SciPy. Each bug's figures go into
STORES/regressions.tsv. "Held out" is the order by weights that were fitted without the bug's project. Eight variants of
the ranking were tried. The weights that it prints last, which are fitted on all, belong in
crates/analyse/impact/src/due/ranking.rs.
"""

import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean

from bugs import Bug, Recording, argument_parser, difa_json, read_bugs, read_recording
from ranking import Candidates, fit, read_candidates
from study import absolute, read_tsv, write_tsv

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
    classes = ["--classes", str(bug.faulty.classes), "--classes", str(bug.faulty.test_classes)]
    return [row["test"] for row in difa_json(difa, recording.store, "affected", *classes, folder=bug.faulty.folder)]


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
    return [test for test in recording.passing if test.split("#")[0] in classes]


def measure(bug: Bug, recording: Recording, difa: str) -> dict[str, Result]:
    suite, revealing = recording.passing, recording.revealing
    due, by_class = affected(bug, recording, difa), by_changed_class(bug, recording, difa)
    return {
        "affected": in_order(due, suite, revealing),
        "affected, in random order": shuffled(set(due), suite, revealing),
        "by changed class, in random order": shuffled(set(by_class), suite, revealing),
        "every test, in random order": shuffled(suite, suite, revealing),
    }


def add_held_out(
    measured: dict[Bug, dict[str, Result]], candidates: dict[Bug, Candidates], recordings: dict[Bug, Recording]
) -> None:
    for project in {bug.project for bug in measured}:
        weights = fit([it for bug, it in candidates.items() if bug.project != project])
        for bug in (bug for bug in measured if bug.project == project):
            recording, results = recordings[bug], measured[bug]
            result = in_order(candidates[bug].order(weights), recording.passing, recording.revealing)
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
    bugs = [bug for bug in read_bugs(options.stores, options.bugs) if bug.fixed.store.exists()]
    recordings = {bug: read_recording(bug, options.difa) for bug in bugs}
    for bug, recording in recordings.items():
        if recording.revealing:
            measured[bug] = measure(bug, recording, options.difa)
            candidates[bug] = read_candidates(str(absolute(options.evidence)), bug, recording)
            dropped_tests += len(recording.failing)
        else:
            dropped_bugs.append(bug.name)
    if len({bug.project for bug in measured}) < 2:
        sys.exit("error: holding a project out needs bugs of two projects or more")
    add_held_out(measured, candidates, recordings)
    rows = ([bug.name, name, *it.percentages()] for bug, results in measured.items() for name, it in results.items())
    write_tsv(options.stores / "regressions.tsv", ["bug", *COLUMNS], rows)
    for project in sorted({bug.project for bug in measured}):
        print_means(project, [results for bug, results in measured.items() if bug.project == project])
    print_means("All", list(measured.values()))
    print(f"\nDropped: {dropped_tests} tests that fail on a fixed version, and {len(dropped_bugs)} bugs", *dropped_bugs)
    print("Weights:", *(f"{weight:.2f}" for weight in fit(list(candidates.values()))))


if __name__ == "__main__":
    main()
