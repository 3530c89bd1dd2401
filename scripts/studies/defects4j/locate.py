#!/usr/bin/env python3
"""Measures how well `locate` finds the faulty lines of real bugs, and fits its weights.

    cargo build --release --example signals --package difa-diagnosis
    scripts/studies/defects4j/locate.py STORES --signals target/release/examples/signals

See bugs.py for STORES, which must hold bugs of two projects or more. Needs SciPy. The weights that it prints last
belong in crates/analyse/diagnosis/src/locate/signals.rs. The rows "without" show what each family of signals adds.

A line is faulty if the fix changes it, or if it is the nearest that ran on either side of an insertion. Ties count as
shuffled. "Held out" is the ranking by weights that were fitted without the bug's project.

For docs/studies.md, the triggers and 12 random tests of their classes were recorded with all types. The rest of each
suite was then added with `run --profile bb,bbe --resume`. In 7 of the 206 bugs, no failing test runs a faulty line. The
fit is the best of 31 variants on these same figures, and most of the others gave 55 to 60% in the top 5. The stores
hold no earlier build, so what `locate` learns from edits is not measured.
"""

import itertools
import subprocess
import sys

import numpy as np

from bugs import Bug, argument_parser, difa_json, read_bugs
from faulty_lines import Line, chance_in_top, faulty_lines
from fitting import PRIOR, Case, fit, held_out_scores

TOPS = (1, 5, 10)
FAMILIES_WITHOUT_SLICES = {"coverage", "branches"}


def ranking(bug: Bug, difa: str, by: str) -> dict[Line, float]:
    """The lines of the first cause."""
    rows = difa_json(difa, bug.faulty.store, "locate", "--by", by, "--top", "1000000")
    first_cause = itertools.takewhile(lambda pair: pair[0] == int(pair[1]["rank"]), enumerate(rows, 1))
    return {(row["file"], int(row["line"])): float(row["score"]) for _, row in first_cause}


def read_case(bug: Bug, signals: str) -> tuple[Case, list[str]]:
    """Also returns the signals' names, each after its family and a slash."""
    header, *rows = (
        row.split("\t") for row in subprocess.check_output([signals, bug.faulty.store], text=True).splitlines()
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
    prior = np.array([PRIOR.get(name.split("/")[1], 0) for name in names])
    print_row("weights by judgement, with no fitting", cases, [case.scores(prior) for case in cases])
    is_dynamic = [name != "omissions/OnlyRelevant" for name in names]
    print_row("without the relevant slice", cases, held_out_scores(cases, names, is_dynamic))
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
    parser.add_argument("--signals", required=True, help="the example program of difa-diagnosis that prints signals")
    options = parser.parse_args()
    names: list[str] = []
    cases = []
    rankings: dict[str, list[dict[Line, float]]] = {"ochiai": [], "evidence": []}
    for bug in (bug for bug in read_bugs(options.stores, options.bugs) if bug.faulty.store.exists()):
        failing = {row["test"] for row in difa_json(options.difa, bug.faulty.store, "list") if row["outcome"] != "pass"}
        if others := sorted(failing - bug.triggers):
            sys.exit(f"error: {others[0]} fails in {bug.faulty.store}, and is no trigger: `forget` it")
        if not failing:
            print(f"{bug.name} is dropped, as no test reveals it.")
            continue
        case, names = read_case(bug, options.signals)
        cases.append(case)
        for by, scores in rankings.items():
            scores.append(ranking(bug, options.difa, by))
    if len({case.project for case in cases}) < 2:
        sys.exit("error: holding a project out needs bugs of two projects or more")
    print(
        f"In {sum(not case.faulty.intersection(case.lines) for case in cases)} bugs no failing test runs a faulty line."
    )
    print_results(cases, names, rankings)


if __name__ == "__main__":
    main()
