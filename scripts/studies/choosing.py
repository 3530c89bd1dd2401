#!/usr/bin/env python3
"""Compares the techniques of `select --budget` on every subject, from a folder of stores.

    cargo build --release --example revealed --package difa-exchange
    scripts/studies/choosing.py STORES --revealed target/release/examples/revealed

STORES holds two or more subjects. Results are kept in STORES/choosing, so delete that after a change to a technique.

    defects4j/    real bugs, as defects4j/bugs.py describes. Each of its projects is a subject.
    NAME/         `store`, with `defects.tsv` or `pit/mutations.xml`, as from xerces.py, jtidy.py or commons.py --pit
    sir.tar.xz    as sir.py describes

"Blocks" is `--by coverage --profile bb`. Clusters and blend use `basic`. "Held out" is blend with the one of 24
variants of its model that did best on all the other subjects. Figures are means over seeds, and intervals hold 95% of
the means of 2,000 resamples of the defects. The model's form is not held out: over 38 forms were tried, on 124 of
Defects4J's bugs and on the other subjects. For docs/studies.md, those subjects also included javac on a sample of the
Jacks suite.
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
from bugs import read_bugs, read_recording

PERCENTS = (5, 10, 25, 50)
FITTED_PERCENTS = (5, 10, 25)
TECHNIQUES = ("random", "blocks", "clusters", "held out", "blend", "blend on blocks", "blend with values")
RESAMPLES = 2000

Shares = NDArray[np.float64]
Results = dict[tuple[str, int], Shares]
"""By technique and budget: for each defect, the share of the seeds that revealed it."""


def measure(options: argparse.Namespace, name: str, store: Path, defects: Path, left_out: set[str]) -> Results:
    kept: Path = options.stores / f"choosing/{name}.tsv"
    if not kept.exists():
        write_lines(listed := options.stores / f"choosing/{name}.txt", left_out)
        kept.write_text(subprocess.check_output([options.revealed, store, defects, listed], text=True))
    rows = (line.split("\t") for line in kept.read_text().splitlines())
    return {(technique, int(percent)): np.array(shares.split(), dtype=float) for technique, percent, shares in rows}


def real_bugs(options: argparse.Namespace) -> Iterator[tuple[str, Results]]:
    """Each with its project."""
    folder: Path = options.stores / "defects4j"
    for bug in read_bugs(folder) if folder.exists() else []:
        if bug.fixed.store.exists() and (recording := read_recording(bug, options.difa)).revealing:
            defects = options.stores / f"choosing/{bug.name}-defects.tsv"
            write_tsv(defects, ["test", "defect"], ([test, bug.name] for test in recording.revealing))
            yield bug.project, measure(options, bug.name, recording.store, defects, recording.failing)


def suites(options: argparse.Namespace) -> Iterator[tuple[str, Results]]:
    """Each with its subject."""
    stores: Path = options.stores
    for folder in sorted(store.parent for store in stores.glob("*/store")):
        if tables := [folder / name for name in ("defects.tsv", "pit/mutations.xml") if (folder / name).exists()]:
            yield folder.name, measure(options, folder.name, folder / "store", tables[0], set())
    if (stores / "sir.tar.xz").exists():
        with tarfile.open(stores / "sir.tar.xz") as archive:
            for program in PROGRAMS:
                store, defects = import_program(options.difa, archive, program, stores / "choosing" / program)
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
    if "Defects4J" not in subjects:
        return
    ours, blocks = (subjects["Defects4J"][name, percent] for name in ("held out", "blocks"))
    ratio = with_interval(ours.mean() / blocks.mean(), resampled_means(ours) / resampled_means(blocks), 2)
    print(f"On Defects4J, held out over blocks: {ratio}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stores", type=absolute, help="the folder of stores")
    parser.add_argument("--revealed", required=True, help="the example program of difa-exchange")
    parser.add_argument("--difa", default="difa-profile", help="the binary (default: difa-profile on the path)")
    options = parser.parse_args()
    parts: dict[str, list[Results]] = {}
    (options.stores / "choosing").mkdir(exist_ok=True)
    bugs = list(real_bugs(options))
    for subject, results in [*bugs, *suites(options)]:
        parts.setdefault(subject, []).append(results)
    if len(parts) < 2:
        sys.exit("error: holding a subject out needs two subjects or more")
    subjects = {subject: joined(results) for subject, results in parts.items()}
    for subject, results in subjects.items():
        variant = best_variant([other for other in subjects.values() if other is not results])
        results |= {("held out", percent): results[variant, percent] for percent in PERCENTS}
        print(f"Without {subject}: {variant}")
    print(f"With all: {best_variant(list(subjects.values()))}")
    if bugs:
        subjects = {"Defects4J": joined([subjects[project] for project in dict(bugs)])} | subjects
    for percent in PERCENTS:
        print_table(subjects, percent)


if __name__ == "__main__":
    main()
