#!/usr/bin/env python3
"""Seeds regressions into a checkout, and times how soon `run --affected --fail-fast` and the plain build turn red.

    scripts/studies/first_failure.py CHECKOUT work/first --regressions 8 -- mvn --offline test

CHECKOUT is a git checkout whose tests pass, and it is left as it is. Each regression changes one method, and both
builds start from the same compiled tree. The first failure is the first line in which Maven or Gradle reports one. A
change that the gate passes, or that does not compile, is left out; seeded_changes.py checks those verdicts. Times are
elapsed seconds, so use an idle machine.
"""

import argparse
import contextlib
import os
import re
import signal
import statistics
import subprocess
import threading
import time
from pathlib import Path

from commons import program
from seeded_changes import PATIENCE, Check, copy
from seeds import IN_METHOD, changes
from study import absolute, write_tsv

FAILURE = re.compile(rb"<<< (FAILURE|ERROR)| > .* FAILED")
COLUMNS = ["place", "gate: first failure", "gate: end", "plain: first failure", "plain: end"]


def times(command: list[str], folder: Path, limit: float) -> tuple[float, float] | None:
    """Until the first failure, and until the end. `None` if no test fails, or the build hangs."""
    start, first = time.monotonic(), None
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True
    ) as build:

        def kill() -> None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(build.pid, signal.SIGKILL)

        timer = threading.Timer(limit, kill)
        timer.start()
        for line in build.stdout or []:
            if first is None and FAILURE.search(line):
                first = time.monotonic() - start
        timer.cancel()
    return (first, time.monotonic() - start) if first and build.returncode > 0 else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=absolute)
    parser.add_argument("work", type=absolute, help="a folder for the copies and the results")
    parser.add_argument("command", nargs="+", help="the test command, after --")
    parser.add_argument("--difa", type=program, default="difa-profile", help="the binary (default: on the path)")
    parser.add_argument("--regressions", type=int, default=8, metavar="N")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    options = parser.parse_args()
    check = Check(options)
    gate = [*check.gate[:2], "--fail-fast", *check.gate[2:]]
    rows: dict[str, list[float]] = {}
    for change in (it for it in changes(check.project, [], options.seed) if it.kind in IN_METHOD):
        found: list[float] = []
        for command in (gate, check.command):
            change.file.write_bytes(change.content or b"")
            seconds = times(command, check.project, PATIENCE * check.seconds)
            copy(check.base, check.project)
            if seconds is None:
                break
            found += seconds
        else:
            rows[f"{change.file.relative_to(check.project)}:{change.line}"] = found
            cells = ([place, *(f"{it:.1f}" for it in row)] for place, row in rows.items())
            write_tsv(options.work / "regressions.tsv", COLUMNS, cells)
        if len(rows) == options.regressions:
            break
    for name, column in zip(COLUMNS[1:], zip(*rows.values(), strict=True), strict=True):
        print(f"{name}: median {statistics.median(column):.1f} s of {len(column)}")


if __name__ == "__main__":
    main()
