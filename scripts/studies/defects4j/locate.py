#!/usr/bin/env python3
"""Measures how well `locate` finds the faulty lines of Defects4J's bugs, and fits its weights.

    cargo build --release --example signals --package difa-locate
    scripts/studies/defects4j/locate.py SUBJECTS WORK --signals target/release/examples/signals

Needs what harness.py needs, and SciPy. The weights that it prints last belong in crates/locate/src/signals.rs.
"""

import itertools
import subprocess

import numpy as np

from bugs import Bug
from faulty_lines import Line, chance_in_top, faulty_lines
from faulty_stores import (
    built_triggers,
    difa_json,
    drop_other_failures,
    failing,
    record_failing_tests,
    record_suite,
    store_of,
)
from fitting import Case, fit, held_out_scores
from harness import argument_parser, built_bugs

TOPS = (1, 5, 10)
FAMILIES_WITHOUT_SLICES = {"coverage", "branches"}


def ranking(bug: Bug, difa: str, by: str) -> dict[Line, float]:
    """The lines of the first cause."""
    rows = difa_json(difa, bug, "locate", "--by", by, "--top", "1000000")
    first_cause = itertools.takewhile(lambda pair: pair[0] == int(pair[1]["rank"]), enumerate(rows, 1))
    return {(row["file"], int(row["line"])): float(row["score"]) for _, row in first_cause}


def read_case(bug: Bug, signals: str) -> tuple[Case, list[str]]:
    """Also returns the signals' names, each after its family and a slash."""
    header, *rows = (
        row.split("\t") for row in subprocess.check_output([signals, store_of(bug)], text=True).splitlines()
    )
    lines = [(row[0], int(row[1])) for row in rows]
    values = np.array([row[2:] for row in rows], dtype=float).reshape(len(rows), len(header) - 2)
    return Case(bug.name, bug.project, lines, values, faulty_lines(bug, lines)), header[2:]


def print_row(title: str, cases: list[Case], scores: list[dict[Line, float]], project: str | None = None) -> None:
    pairs = [(case, of_case) for case, of_case in zip(cases, scores, strict=True) if project in (None, case.project)]
    shares = (100 * sum(chance_in_top(it, case.faulty, top) for case, it in pairs) / len(pairs) for top in TOPS)
    print(f"| {title} | {len(pairs)} |", " | ".join(f"{share:.1f}" for share in shares), "|", flush=True)


def print_results(cases: list[Case], names: list[str], rankings: dict[str, list[dict[Line, float]]]) -> None:
    print("| Ranking | Bugs | % in the top 1 | 5 | 10 |\n|---|---|---|---|---|")
    held_out = held_out_scores(cases, names, [True] * len(names))
    for project in [None, *sorted({case.project for case in cases})]:
        print_row(f"{project or 'all'}: held out", cases, held_out, project)
        print_row(f"{project or 'all'}: Ochiai", cases, rankings["ochiai"], project)
    print_row("the binary, with its own weights", cases, rankings["evidence"])
    families = [name.split("/")[0] for name in names]
    print_row(
        "blocks and branches alone",
        cases,
        held_out_scores(cases, names, [it in FAMILIES_WITHOUT_SLICES for it in families]),
    )
    for family in dict.fromkeys(families):
        print_row(f"without {family}", cases, held_out_scores(cases, names, [other != family for other in families]))
    for name, weight in zip(names, fit(cases, names, [True] * len(names)), strict=True):
        print(f"{name}\t{weight:.2f}")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--signals", required=True, help="the example program of difa-locate that prints signals")
    options = parser.parse_args()
    names: list[str] = []
    cases, dropped_tests, cpu_seconds = [], 0, 0.0
    rankings: dict[str, list[dict[Line, float]]] = {"ochiai": [], "evidence": []}
    for bug in built_bugs(options):
        if triggers := built_triggers(bug):
            cpu_seconds += record_failing_tests(bug, options.difa) + record_suite(bug, options.difa)
            dropped_tests += len(drop_other_failures(bug, options.difa))
        if not (triggers and failing(bug, options.difa)):
            print(f"{bug.name} is dropped, as no test reveals it.")
            continue
        case, names = read_case(bug, options.signals)
        cases.append(case)
        for by, scores in rankings.items():
            scores.append(ranking(bug, options.difa, by))
    print(f"Recording took {cpu_seconds:.0f} s of CPU. {dropped_tests} failing tests are dropped.")
    print(
        f"In {sum(not case.faulty.intersection(case.lines) for case in cases)} bugs no failing test runs a faulty line."
    )
    print_results(cases, names, rankings)


if __name__ == "__main__":
    main()
