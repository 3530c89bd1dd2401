"""Reads a folder of stores that were recorded on real bugs. Nothing here fetches, builds or runs their code.

The folder holds `bugs.tsv`, with the columns `project`, `bug` and `triggers`. The triggers are the tests that fail on
the faulty version because of the bug, as `Class#method` with spaces between. Each bug has a folder, such as `Cli-7`:

    fixed-store/    the suite on the fixed version: `mc,bb,bbe` for regressions.py, `basic,values` for choosing.py,
                    all types for types_compared.py
    faulty-store/   for locate.py: the suite on the faulty version, less any failing test that is no trigger
    fixed/, faulty/ for regressions.py: each version, with target/classes and target/test-classes
    fix.diff        for locate.py: `git diff -U0 --relative=SOURCE_FOLDER FAULTY FIXED -- '*.java'`

A study leaves out the bugs that lack its store.

The figures in docs/studies.md are for 211 bugs of Commons CLI, Codec and Lang (Apache-2.0) and of jsoup (MIT), from
Defects4J 3.0.1 (MIT). René Just and its other authors isolated them and listed their triggers. Both versions of a bug
have the same tests, without benchmarks and tests that need a network. The tests ran under `JUnitCore` on JDK 17, with
`-Duser.timezone=America/Los_Angeles -Djava.locale.providers=COMPAT`, for which they were written. Tests that fail on a
fixed version were dropped. So were six bugs that no remaining test reveals, and Codec-11, whose suite took over 400 s
when traced. That leaves 204.

The stores for types_compared.py and locate.py are a later recording, with 205 and 206 bugs. No test reveals Jsoup-78,
Lang-7, Lang-15 or Lang-16 there. Jsoup-67's trigger is a time limit, and Codec-11's fixed suite was too slow again.
Most versions lack up to about twenty of their slowest tests, unless those are triggers.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent))

from study import Row, absolute, read_tsv


@dataclass(frozen=True)
class Version:
    folder: Path

    @property
    def classes(self) -> Path:
        return self.folder / "target/classes"

    @property
    def test_classes(self) -> Path:
        return self.folder / "target/test-classes"

    @property
    def store(self) -> Path:
        return self.folder.with_name(f"{self.folder.name}-store")


@dataclass(frozen=True)
class Bug:
    project: str
    folder: Path
    triggers: frozenset[str]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def fixed(self) -> Version:
        return Version(self.folder / "fixed")

    @property
    def faulty(self) -> Version:
        return Version(self.folder / "faulty")


@dataclass(frozen=True)
class Recording:
    """A bug's suite on its fixed version."""

    store: Path
    passing: set[str]
    failing: set[str]
    revealing: set[str]
    """The triggers that pass here. A bug that has none is dropped from a study."""


def read_bugs(stores: Path, pattern: str = ".*") -> list[Bug]:
    rows = read_tsv(stores / "bugs.tsv")
    bugs = (Bug(r["project"], stores / f"{r['project']}-{r['bug']}", frozenset(r["triggers"].split())) for r in rows)
    return [bug for bug in bugs if re.fullmatch(pattern, bug.name)]


def read_recording(bug: Bug, difa: str) -> Recording:
    rows = difa_json(difa, bug.fixed.store, "list")
    passing = {row["test"] for row in rows if row["outcome"] == "pass"}
    return Recording(bug.fixed.store, passing, {row["test"] for row in rows} - passing, passing & bug.triggers)


def difa_json(difa: str, store: Path, *arguments: str, folder: Path | None = None) -> list[Row]:
    command = [absolute(shutil.which(difa) or difa), "--store", store, *arguments, "--format", "json"]
    rows: list[Row] = json.loads(
        subprocess.check_output(list(map(str, command)), cwd=folder, stderr=subprocess.DEVNULL)
    )
    return rows


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stores", type=absolute, help="a folder of stores, laid out as bugs.py describes")
    parser.add_argument("--difa", default="difa-profile", help="the binary (default: difa-profile on the path)")
    parser.add_argument("--bugs", default=".*", metavar="REGEX", help="only these, such as '(Cli|Lang)-.*'")
    return parser
