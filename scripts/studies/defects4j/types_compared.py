#!/usr/bin/env python3
"""Measures what each profile type is worth for selecting the tests that reveal real bugs.

    cargo build --release --example revealed --package difa-exchange
    cargo build --release --example signals --package difa-diagnosis
    scripts/studies/defects4j/types_compared.py STORES --examples target/release/examples

See bugs.py for STORES. The fixed versions need `full,values,chain,context`. Results are kept beside each store.

"Cover" is `select --by coverage` on one type, and "blend" is the default under a budget on several. "Held out"
takes, for each project, the set of types that did best at 5, 10 and 25% on the other three. Blend's own parameters were
fitted earlier on all four, with `basic`.

Five of the sets were fixed before any had run. `ifp` and `slicep` alone were added afterwards, as blend leaves them
out beside other types. So was a build of blend that weighs them beside `basic,values`. All three did worse.

The costs in docs/studies.md are sums for the fixed suites of Cli-34, Codec-4, Jsoup-45 and Lang-59, one run each.

A bug is *common* if each of its faulty lines that a failing test ran is also run by 10 passing tests or more.
Intervals hold 95% of the means of 2,000 resamples of the bugs.
"""

import math
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bugs import Bug, argument_parser, difa_json, read_bugs, read_recording
from locate import read_case

sys.path.append(str(Path(__file__).parent.parent))

from choosing import resampled_means, with_interval
from study import absolute, write_lines, write_tsv

PERCENTS = (5, 10, 25)
COMPLETE = 100
MANY = 10
HELD_OUT = "blend, held out"

Shares = dict[tuple[str, int], float]
"""By technique and budget: the share of the seeds that revealed the bug."""


def measure(bug: Bug, difa: str, revealed: Path) -> Shares | None:
    """`None` for a bug that no test reveals."""
    kept = bug.folder / "types.tsv"
    if not kept.exists():
        recording = read_recording(bug, difa)
        if not recording.revealing:
            return None
        write_tsv(
            defects := bug.folder / "defects.tsv", ["test", "defect"], ([it, "bug"] for it in recording.revealing)
        )
        write_lines(left_out := bug.folder / "left-out.txt", recording.failing)
        kept.write_bytes(subprocess.check_output([revealed, recording.store, defects, left_out, "types"]))
    rows = (line.split("\t") for line in kept.read_text().splitlines())
    return {(technique, int(percent)): float(share) for technique, percent, share in rows}


def is_common(bug: Bug, signals: Path) -> bool:
    case, names = read_case(bug, str(signals))
    rarities = case.signals[:, names.index("coverage/Rarity")]
    passing = [round(math.exp(-it)) - 1 for line, it in zip(case.lines, rarities, strict=True) if line in case.faulty]
    return min(passing, default=0) >= MANY


def add_held_out(results: dict[Bug, Shares]) -> None:
    candidates = sorted({name for name, _ in next(iter(results.values())) if name.startswith("blend ")})
    for project in sorted({bug.project for bug in results}):
        others = [shares for bug, shares in results.items() if bug.project != project]
        merits = {name: sum(it[name, percent] for it in others for percent in PERCENTS) for name in candidates}
        best = max(merits, key=merits.__getitem__)
        print(f"Without {project}: {best}")
        for shares in (shares for bug, shares in results.items() if bug.project == project):
            shares |= {(HELD_OUT, percent): shares[best, percent] for percent in PERCENTS}


def cell(values: Sequence[float]) -> str:
    percents = 100 * np.array(values)
    return with_interval(percents.mean(), resampled_means(percents))


def print_table(title: str, bugs: list[Shares]) -> None:
    print(f"\n| {title}: {len(bugs)} | 5% | 10% | 25% | Complete | Its % of the tests | At 10%, less blend basic |")
    for name in dict.fromkeys(name for name, _ in bugs[0] if not name.startswith("size")):
        keys = [*((name, percent) for percent in (*PERCENTS, COMPLETE)), (name.replace("cover", "size"), COMPLETE)]
        cells = [cell([it[key] for it in bugs]) if key in bugs[0] else "" for key in keys]
        print(f"| {name} |", " | ".join([*cells, cell([it[name, 10] - it["blend basic", 10] for it in bugs])]), "|")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--examples", type=absolute, required=True, help="the folder of `revealed` and `signals`")
    options = parser.parse_args()
    results: dict[Bug, Shares] = {}
    for bug in read_bugs(options.stores, options.bugs):
        if bug.fixed.store.exists() and bug.faulty.store.exists():
            is_revealed = any(it["outcome"] != "pass" for it in difa_json(options.difa, bug.faulty.store, "list"))
            if is_revealed and (shares := measure(bug, options.difa, options.examples / "revealed")):
                results[bug] = shares
            else:
                print(f"{bug.name} is dropped, as no test reveals it.")
    add_held_out(results)
    print_table("All bugs", list(results.values()))
    print_table("Common", [it for bug, it in results.items() if is_common(bug, options.examples / "signals")])
    for project in sorted({bug.project for bug in results}):
        print_table(project, [shares for bug, shares in results.items() if bug.project == project])


if __name__ == "__main__":
    main()
