#!/usr/bin/env python3
"""Builds the last commits of a checkout one after another, as a CI service would, and times each whole command.

    scripts/studies/history.py CHECKOUT work/plain -- mvn --offline test
    scripts/studies/history.py CHECKOUT work/gate -- difa-profile run --affected -- mvn --offline test

Each commit starts from a clean tree in which only the folders of --keep remain. CHECKOUT is left as it is. Each commit
gets a row in WORK/history.tsv, and its output stays in WORK/logs.

For docs/studies.md, the plain time is the mean of 1, 3, 5 and 3 commits, in the table's order. One commit of the Spring
application is left out, as its store was disturbed. Maven's own JVM had `-XX:TieredStopAtLevel=1`. Metrics was built
without Error Prone, and Codec with a heap of 3 GiB. Metrics' upgrades are mostly of Mockito, whose tests take 75% of
the time, so selecting by a library's classes would gain little there.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

from study import absolute, write_tsv

COLUMNS = ["commit", "status", "seconds", "cpu seconds", "ran", "skipped", "selected by", "subject"]


def git(folder: Path, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


def build(command: list[str], project: Path, log: Path) -> list[object]:
    with log.open("wb") as output:
        start = time.monotonic()
        process = subprocess.Popen(command, cwd=project, stdout=output, stderr=output, stdin=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    times = [f"{time.monotonic() - start:.1f}", f"{usage.ru_utime + usage.ru_stime:.1f}"]
    text = log.read_text(errors="replace")
    counts = re.search(r"Ran (\d+) tests? and skipped (\d+)", text)
    cause = re.search(r"^Selected by:\n +(.*)", text, re.MULTILINE)
    return [
        os.waitstatus_to_exitcode(status),
        *times,
        *(counts.groups() if counts else ["", ""]),
        cause[1] if cause else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=absolute)
    parser.add_argument("work", type=absolute)
    parser.add_argument("--commits", type=int, default=21, help="how many, with the one that fills the store")
    parser.add_argument("--every", type=int, default=1, help="build only each so many")
    parser.add_argument("--keep", action="append", default=[".difa"], help="a folder that lasts between builds")
    # argparse would drop a second `--` from the command.
    end = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options, command = parser.parse_args(sys.argv[1:end]), sys.argv[end + 1 :]
    if not command:
        parser.error("give the build's command after --")
    project = options.work / "project"
    shutil.rmtree(project, ignore_errors=True)
    (options.work / "logs").mkdir(parents=True, exist_ok=True)
    git(options.work, "clone", "--quiet", str(options.checkout), str(project))
    commits = git(project, "log", "--first-parent", "--reverse", f"-{options.commits}", "--format=%h %s").splitlines()
    rows: list[list[object]] = []
    for line in commits[:: options.every]:
        commit, _, subject = line.partition(" ")
        git(project, "checkout", "--quiet", "--force", commit)
        git(project, "clean", "-dxf", *(f"--exclude={folder}" for folder in options.keep))
        rows.append([commit, *build(command, project, options.work / "logs" / commit), subject])
        write_tsv(options.work / "history.tsv", COLUMNS, rows)
    seconds, cpu_seconds = (sum(float(str(row[column])) for row in rows) for column in (2, 3))
    print(f"{len(rows)} builds: {seconds:.0f} s, {cpu_seconds:.0f} s of CPU")


if __name__ == "__main__":
    main()
