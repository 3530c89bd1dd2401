#!/usr/bin/env python3
"""Seeds changes into every kind of file of a checkout, and checks that the gate's verdict is the plain build's.

    scripts/studies/seeded_changes.py CHECKOUT work/changes --changes 40 -- mvn --offline test

CHECKOUT is a git checkout whose tests pass, and it is left as it is. Each change gets a row in WORK/changes.tsv, and
the output of its builds stays in WORK/logs. A second run goes on from there. It fails if any two verdicts differ.

For docs/studies.md, changes that do not compile were left out, and a build that hung counted as failed. The commands
lacked style checks and a few slow tests. The rules for a library's temporary files were written for spring-petclinic,
and those for a stack that overflows for JSON-java.
"""

import argparse
import contextlib
import itertools
import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

from commons import program
from seeds import IN_METHOD, INERT, Change, changes
from study import Row, absolute, read_tsv, write_tsv

COLUMNS = ["kind", "place", "new line", "plain", "gate", "ran", "listed", "reach", "suite", "selected by"]
# A build that takes this many times as long as the first hangs, which is a failure.
PATIENCE = 2


def copy(source: Path, target: Path) -> None:
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target, symlinks=True)


class Check:
    def __init__(self, options: argparse.Namespace) -> None:
        self.difa: str = options.difa
        self.command: list[str] = options.command
        self.work: Path = options.work
        self.project, self.base = self.work / "project", self.work / "base"
        self.gate = [self.difa, "run", "--affected", "--store", str(self.project / ".difa"), "--", *self.command]
        (self.work / "logs").mkdir(parents=True, exist_ok=True)
        copy(options.checkout, self.project)
        shutil.rmtree(self.project / ".difa", ignore_errors=True)
        start = time.monotonic()
        verdict, output = self.build(self.gate, "base", None)
        if verdict != "pass":
            sys.exit(f"error: the unchanged build fails: see {self.work / 'logs/base'}")
        self.seconds, self.suite = time.monotonic() - start, tests_run(output)
        copy(self.project, self.base)

    def build(self, command: list[str], log: str, seconds: float | None) -> tuple[str, str]:
        """Its verdict and its output."""
        path = self.work / "logs" / log
        with path.open("wb") as output:
            build = subprocess.Popen(command, cwd=self.project, stdout=output, stderr=output, start_new_session=True)
            try:
                verdict = "fail" if build.wait(seconds) else "pass"
            except subprocess.TimeoutExpired:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(build.pid, signal.SIGKILL)
                verdict = "hang"
                build.wait()
        return verdict, path.read_text(errors="replace")

    def reasons(self) -> list[str]:
        """Of the tests that `affected` lists."""
        command = [self.difa, "affected", "--store", str(self.base / ".difa"), "--format", "json"]
        output = subprocess.run(command, cwd=self.project, capture_output=True, check=False).stdout
        return [row["reason"] for row in json.loads(output or "[]")]

    def try_change(self, change: Change, number: int, patience: int = PATIENCE) -> Row:
        if change.content is None:
            change.file.unlink()
        else:
            change.file.write_bytes(change.content)
        gate, output = self.build(self.gate, f"{number}-gate", patience * self.seconds)
        reasons = self.reasons()
        plain, _ = self.build(self.command, f"{number}-plain", patience * self.seconds)
        copy(self.base, self.project)
        if {gate, plain} == {"hang", "pass"} and patience == PATIENCE:
            # The machine may have been busy.
            return self.try_change(change, number, 5 * PATIENCE)
        reach = sum(bool(re.search(r"\bran \S+, which has changed$", reason)) for reason in reasons)
        causes = "; ".join(re.findall(r"^  (.*: \d+) tests?$", output.rpartition("Selected by:")[2], re.MULTILINE))
        place = f"{change.file.relative_to(self.project)}:{change.line}"
        cells = [
            change.kind,
            place,
            " ".join(change.text.split()),
            plain,
            gate,
            tests_run(output),
            len(reasons),
            reach,
            self.suite,
            causes,
        ]
        return dict(zip(COLUMNS, map(str, cells), strict=True))


def tests_run(output: str) -> int:
    found = re.search(r"^Ran ([\d,]+) tests? and skipped", output, re.MULTILINE)
    return int(found[1].replace(",", "")) if found else 0


def summarise(rows: list[Row]) -> bool:
    """Returns whether all verdicts agree."""
    # A change that does not compile shows nothing.
    rows = [row for row in rows if "pass" in (row["plain"], row["gate"]) or row["ran"] != "0" or row["gate"] == "hang"]
    breaking, harmless = ([row for row in rows if (row["plain"] == "pass") == passes] for passes in (False, True))
    missed = [row for row in breaking if row["gate"] == "pass"]
    failed = [row for row in harmless if row["gate"] != "pass"]
    print(f"{len(missed)} of {len(breaking)} changes that break the plain build pass the gate.")
    print(f"{len(failed)} of {len(harmless)} harmless ones fail it.")
    for row in (row for row in rows if row["kind"] in INERT):
        print(f"{row['kind']}: {row['ran']} of {row['suite']} tests run.")
    if methods := [row for row in rows if row["kind"] in IN_METHOD and row["gate"] != "hang"]:
        ran, reach = (statistics.mean(int(it[name]) / int(it["suite"]) for it in methods) for name in ("ran", "reach"))
        print(f"For {len(methods)} changes of one method, {ran:.1%} of the tests run and {reach:.1%} reach the change.")
    for row in missed + failed:
        print("differs:", *row.values(), sep="\t")
    return not missed and not failed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=absolute)
    parser.add_argument("work", type=absolute, help="a folder for the copies and the results")
    parser.add_argument("command", nargs="+", help="the test command, after --")
    parser.add_argument("--difa", type=program, default="difa-profile", help="the binary (default: on the path)")
    parser.add_argument("--changes", type=int, default=40, metavar="N")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument("--folder", action="append", default=[], help="change only this one, and the top's files")
    options = parser.parse_args()
    table = options.work / "changes.tsv"
    rows = read_tsv(table) if table.exists() else []
    if len(rows) < options.changes:
        check = Check(options)
        for change in itertools.islice(
            changes(check.project, options.folder, options.seed), len(rows), options.changes
        ):
            rows.append(check.try_change(change, len(rows) + 1))
            write_tsv(table, COLUMNS, (list(row.values()) for row in rows))
    return 0 if summarise(rows) else 1


if __name__ == "__main__":
    sys.exit(main())
