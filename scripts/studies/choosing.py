#!/usr/bin/env python3
"""Compares the techniques of `select --budget` on every subject, from stores that the other studies have recorded.

    cargo build --release --example revealed --package difa-exchange
    scripts/studies/choosing.py SUBJECTS WORK --revealed target/release/examples/revealed

WORK holds the work folders of those studies: defects4j (harness.py with --record fixed --profile basic,values), xerces,
jtidy, javac, and cli (commons.py with --pit). A subject whose folder is missing is left out. Results are kept in
WORK/choosing, so delete that after a change to a technique.

The row "held out" is blend with the variant of its model that did best on all the other subjects. Intervals hold 95% of
the means of 2,000 resamples of the defects.
"""

import argparse
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sir import PROGRAMS, import_program
from study import absolute, write_lines, write_tsv

sys.path.append(str(Path(__file__).parent / "defects4j"))
from bugs import LIBRARIES, read_bugs
from harness import cached, recorded, revealing_tests

PERCENTS = (5, 10, 25, 50)
FITTED_PERCENTS = (5, 10, 25)
TECHNIQUES = ("random", "blocks", "clusters", "held out", "blend", "blend on blocks", "blend with values")
RESAMPLES = 2000

Shares = NDArray[np.float64]
Results = dict[tuple[str, int], Shares]
"""By technique and budget: for each defect, the share of the seeds that revealed it."""


def measure(options: argparse.Namespace, name: str, store: Path, defects: Path, left_out: set[str]) -> Results:
    def run() -> str:
        write_lines(listed := options.work / f"choosing/{name}.txt", left_out)
        return subprocess.check_output([options.revealed, store, defects, listed], text=True)

    rows = (line.split("\t") for line in cached(options.work / f"choosing/{name}.json", run).splitlines())
    return {(technique, int(percent)): np.array(shares.split(), dtype=float) for technique, percent, shares in rows}


def stores(options: argparse.Namespace) -> Iterator[tuple[str, Results]]:
    """Each with its subject."""
    work: Path = options.work
    for bug in read_bugs(options.subjects, work / "defects4j"):
        recording = recorded(bug.fixed)
        if recording and recording.is_whole and (tests := revealing_tests(bug, recording)):
            write_tsv(defects := bug.folder / "defects.tsv", ["test", "defect"], ([test, bug.name] for test in tests))
            failing = set(recording.outcomes) - recording.passing()
            yield bug.project, measure(options, bug.name, recording.store, defects, failing)
    tables = [("Xerces", "xerces/defects.tsv"), ("JTidy", "jtidy/defects.tsv"), ("javac", "javac/defects.tsv")]
    for subject, table in [*tables, ("PIT", "cli/pit/mutations.xml")]:
        if (store := work / table.split("/")[0] / "store").exists():
            yield subject, measure(options, subject, store, work / table, set())
    with tarfile.open(options.subjects / "sir.tar.xz") as archive:
        for program in PROGRAMS:
            store, defects = import_program(options.difa, archive, program, work / "choosing" / program)
            yield "SIR", measure(options, program, store, defects, set())


def joined(parts: list[Results]) -> Results:
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def best_variant(subjects: list[Results]) -> str:
    """A subject counts by the root of its defects, up to 100, so that neither three defects nor 800 mutants decide."""

    def merit(variant: str) -> float:
        shares = (results[variant, percent] for results in subjects for percent in FITTED_PERCENTS)
        return float(sum(np.sqrt(min(len(it), 100)) * it.mean() for it in shares))

    return max(sorted({name for name, _ in subjects[0] if name not in TECHNIQUES}), key=merit)


def resampled_means(shares: Shares) -> Shares:
    """Arrays of one length get the same resamples, so that their means pair up."""
    means: Shares = shares[np.random.default_rng(0).integers(len(shares), size=(RESAMPLES, len(shares)))].mean(axis=1)
    return means


def with_interval(mean: float, resamples: Shares, digits: int = 0) -> str:
    low, high = np.percentile(resamples, [2.5, 97.5])
    return f"{mean:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def print_table(subjects: dict[str, Results], percent: int) -> None:
    print(f"\n| At {percent}% | Defects |", " | ".join(TECHNIQUES), "| held out, less the best baseline |")
    for subject, results in subjects.items():
        shares = {name: 100 * results[name, percent] for name in TECHNIQUES}
        lead = shares["held out"] - max(shares["blocks"], shares["clusters"], key=np.mean)
        cells = [f"{it.mean():.0f}" for it in shares.values()]
        cells[TECHNIQUES.index("held out")] = with_interval(
            shares["held out"].mean(), resampled_means(shares["held out"])
        )
        print(
            f"| {subject} | {len(lead)} |",
            " | ".join(cells),
            "|",
            with_interval(lead.mean(), resampled_means(lead)),
            "|",
        )
    ours, blocks = (subjects["Defects4J"][name, percent] for name in ("held out", "blocks"))
    ratio = with_interval(ours.mean() / blocks.mean(), resampled_means(ours) / resampled_means(blocks), 2)
    print(f"On Defects4J, held out over blocks: {ratio}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("subjects", type=absolute, help="the folder that holds defects4j/ and sir.tar.xz")
    parser.add_argument("work", type=absolute, help="the folder that holds the other studies' work folders")
    parser.add_argument("--revealed", required=True, help="the example program of difa-exchange")
    parser.add_argument("--difa", default="difa-profile", help="the binary (default: difa-profile on the path)")
    options = parser.parse_args()
    parts: dict[str, list[Results]] = {}
    for subject, results in stores(options):
        parts.setdefault(subject, []).append(results)
    subjects = {subject: joined(results) for subject, results in parts.items()}
    for subject, results in subjects.items():
        variant = best_variant([other for other in subjects.values() if other is not results])
        results |= {("held out", percent): results[variant, percent] for percent in PERCENTS}
        print(f"Without {subject}: {variant}")
    print(f"With all: {best_variant(list(subjects.values()))}")
    subjects = {"Defects4J": joined([subjects[project] for project in LIBRARIES if project in subjects])} | subjects
    for percent in PERCENTS:
        print_table(subjects, percent)


if __name__ == "__main__":
    main()
