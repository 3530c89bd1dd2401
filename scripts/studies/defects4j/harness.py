#!/usr/bin/env python3
"""Builds the bugs of Defects4J and records their tests, for the studies in this folder.

    scripts/studies/defects4j/harness.py SUBJECTS WORK                           # only builds
    scripts/studies/defects4j/harness.py SUBJECTS WORK --record fixed --profile full

SUBJECTS holds defects4j/, with a git bundle for each project and bugs.tsv. Needs git, mvn and JDK 17. Whatever is done
stays in WORK, so a run that was stopped goes on where it was. Several runs can share WORK.
"""

import argparse
import fcntl
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from bugs import Bug, Version, read_bugs
from building import SHORT_LIVED, Builder, CompileError
from study import absolute

OPENED = ["lang", "lang.reflect", "util", "util.concurrent", "util.concurrent.atomic", "text", "io", "math", "net"]
JAVA = ["java", *SHORT_LIVED, "-Xmx1g", "-Duser.timezone=America/Los_Angeles", "-Dfile.encoding=UTF-8"]
JAVA += ["-Djdk.net.hosts.file=/dev/null", *(f"--add-opens=java.base/java.{name}=ALL-UNNAMED" for name in OPENED)]
# The locales of the JDKs that these tests were written for. Some tests loop over all, of which later JDKs have 1,000.
JAVA += ["-Djava.locale.providers=COMPAT"]
TIMEOUT_SECONDS = 400


@dataclass(frozen=True)
class Recording:
    store: Path
    types: str
    outcomes: dict[str, str]
    """By test."""
    cpu_seconds: float
    is_whole: bool
    """False if the run timed out or its JVM died."""

    def passing(self) -> set[str]:
        return {test for test, outcome in self.outcomes.items() if outcome == "pass"}


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("subjects", type=absolute, help="the folder that holds defects4j/")
    parser.add_argument("work", type=absolute, help="a folder for the builds, the stores and the results")
    parser.add_argument("--difa", default="difa-profile", help="the binary (default: difa-profile on the path)")
    parser.add_argument("--bugs", default=".*", metavar="REGEX", help="only these, such as 'Cli-.*' or 'Lang-7'")
    parser.add_argument("--first", type=int, metavar="N", help="only a fair sample of N bugs")
    parser.add_argument("--backwards", action="store_true", help="start at the other end, beside another run")
    return parser


def built_bugs(options: argparse.Namespace) -> Iterator[Bug]:
    """The bugs that the options name, each built when it is reached. Those that do not compile are left out."""
    bugs = [bug for bug in read_bugs(options.subjects, options.work) if re.fullmatch(options.bugs, bug.name)]
    builder = Builder(options.subjects)
    try:
        for bug in bugs[: options.first][:: -1 if options.backwards else 1]:
            try:
                cached(bug.folder / "built.json", builder.build, bug)
            except CompileError as error:
                print(f"{bug.name} is dropped: {error}", file=sys.stderr)
            else:
                yield bug
    finally:
        builder.close()


def cached(file: Path, compute: Callable[..., object], *arguments: object) -> Any:
    """Computes a value once, whichever process asks first, and keeps it as JSON."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not file.exists():
            file.with_suffix(".part").write_text(json.dumps(compute(*arguments), default=str))
            file.with_suffix(".part").rename(file)
    return json.loads(file.read_text())


def test_classes(version: Version) -> list[str]:
    """The concrete classes whose names end in `Test`."""
    folder, names = version.folder / version.bug.test, []
    for source in sorted(folder.rglob("*Test.java")):
        name = source.relative_to(folder).with_suffix("")
        is_abstract = re.search(
            rf"\b(abstract\s+(public\s+)?class|interface)\s+{name.name}\b", source.read_text("latin-1")
        )
        if not is_abstract and (version.test_classes / f"{name}.class").exists():
            names.append(".".join(name.parts))
    return names


def junit(version: Version, classes: list[str] | None = None) -> list[str]:
    """The command that runs the tests, in `version.folder`."""
    return [*JAVA, "-cp", version.class_path(), "org.junit.runner.JUnitCore", *(classes or test_classes(version))]


def run_logged(command: list[str], version: Version, log: Path) -> float:
    """Returns the CPU seconds that the command took. It is stopped at the time limit."""
    before = sum(os.times()[2:4])
    with log.open("wb") as output:
        process = subprocess.Popen(command, cwd=version.folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        try:
            process.wait(TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGTERM)
            process.wait()
    return sum(os.times()[2:4]) - before


def record(version: Version, types: str, difa: str, label: str = "store") -> Recording:
    """Records the suite into `version.store(label)`, unless that has been done, with whatever types."""
    store = version.store(label)

    def run() -> dict[str, Any]:
        shutil.rmtree(store, ignore_errors=True)
        command, log = [shutil.which(difa) or difa, "--store", str(store)], store.with_suffix(".txt")
        package = (
            "org.jsoup.*" if version.bug.project == "Jsoup" else f"org.apache.commons.{version.bug.project.lower()}*"
        )
        run = [*command, "run", "--profile", types, "--include", package, "--memory", "3g", "--", *junit(version)]
        cpu_seconds = run_logged(run, version, log)
        listed = json.loads(subprocess.check_output([*command, "list", "--format", "json"]))
        is_whole = re.search(r"^(OK \(|Tests run: )\d", log.read_text("latin-1"), re.MULTILINE) is not None
        return asdict(Recording(store, types, {row["test"]: row["outcome"] for row in listed}, cpu_seconds, is_whole))

    return Recording(**cached(store.with_suffix(".json"), run) | {"store": store})


def recorded(version: Version, label: str = "store") -> Recording | None:
    """What `record` has finished, if anything."""
    store = version.store(label)
    summary = store.with_suffix(".json")
    return Recording(**json.loads(summary.read_text()) | {"store": store}) if summary.exists() else None


def failing_triggers(bug: Bug) -> set[str]:
    """The listed tests that fail on the faulty version, when their classes run without the agent."""

    def run() -> list[str]:
        log = bug.folder / "triggers.txt"
        run_logged(junit(bug.faulty, sorted({test.split("#")[0] for test in bug.triggers})), bug.faulty, log)
        failures = re.findall(r"^\d+\) (\w+)\((\S+)\)$", log.read_text("latin-1"), re.MULTILINE)
        return sorted({f"{owner}#{method}" for method, owner in failures}.intersection(bug.triggers))

    return set(cached(bug.folder / "triggers.json", run))


def revealing_tests(bug: Bug, fixed: Recording) -> set[str]:
    """A bug that has none is dropped from a study, as are the tests that fail on its fixed version."""
    return failing_triggers(bug) & fixed.passing()


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--record", choices=["fixed", "faulty"], help="the version whose tests to record")
    parser.add_argument("--profile", default="full", metavar="LIST", help="the types to record (default: full)")
    parser.add_argument("--label", default="store", help="names the store, so that a version can have several")
    options = parser.parse_args()
    bugs = dropped_bugs = dropped_tests = 0
    for bug in built_bugs(options):
        bugs += 1
        if not options.record:
            continue
        recording = record(Version(bug, options.record), options.profile, options.difa, options.label)
        failing = len(recording.outcomes) - len(recording.passing())
        notes = [] if recording.is_whole else ["cut short"]
        if options.record == "fixed":
            dropped_tests += failing
            if not (recording.is_whole and revealing_tests(bug, recording)):
                dropped_bugs += 1
                notes.append("dropped")
        counts = f"{len(recording.outcomes)} tests, {failing} fail, {recording.cpu_seconds:.1f} s of CPU"
        print(f"{bug.name}: {counts}", *notes, sep=", ", flush=True)
    print(f"{bugs} bugs are built.")
    if options.record == "fixed":
        print(f"Dropped: {dropped_bugs} bugs, and {dropped_tests} tests that fail on a fixed version.")


if __name__ == "__main__":
    main()
