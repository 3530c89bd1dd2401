"""Records a faulty version as a thrifty user would: the suite with cheap types, and its failing tests with all."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from bugs import Bug, Version
from harness import JAVA, cached, junit, recorded, run_logged, test_classes

NEIGHBOURS = 12
"""Random tests of the failing tests' classes that get all types too, to compare def-use pairs and flows with."""
LOOSELY_COUPLED = ("Codec", "Lang")


def store_of(bug: Bug) -> Path:
    return bug.faulty.store("locate")


def difa_json(difa: str, bug: Bug, *arguments: str) -> list[dict[str, str]]:
    command = [difa, "--store", str(store_of(bug)), *arguments, "--format", "json"]
    rows: list[dict[str, str]] = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
    return rows


def record(bug: Bug, difa: str, options: list[str], java: list[str], log: str) -> float:
    package = "org.jsoup.*" if bug.project == "Jsoup" else f"org.apache.commons.{bug.project.lower()}*"
    run = [shutil.which(difa) or difa, "--store", str(store_of(bug)), "run", "--include", package, "--memory", "2g"]
    return run_logged([*run, *options, "--", *java], bug.faulty, bug.folder / log)


def built_triggers(bug: Bug) -> list[str]:
    classes = test_classes(bug.faulty)
    return [test for test in bug.triggers if test.split("#")[0] in classes]


def record_failing_tests(bug: Bug, difa: str) -> float:
    """Returns the CPU seconds that it took."""
    runner = bug.work / "neighbours"
    javac = ["javac", "-cp", bug.faulty.class_path(), "-d", runner, Path(__file__).with_name("Neighbours.java")]
    cached(runner / "built.json", subprocess.check_call, javac)
    class_path = os.pathsep.join([bug.faulty.class_path(), str(runner)])
    java = [*JAVA, "-cp", class_path, "Neighbours", str(NEIGHBOURS), *built_triggers(bug)]
    return float(cached(bug.folder / "locate-full.json", record, bug, difa, [], java, "locate-full.txt"))


def record_suite(bug: Bug, difa: str) -> float:
    """Test classes that cannot reach what a failing test ran are left out, as they change no score."""

    def run() -> float:
        classes = test_classes(bug.faulty)
        if bug.project in LOOSELY_COUPLED:
            shown = (difa_json(difa, bug, "show", test, "--profile", "mc") for test in failing(bug, difa))
            ran = {row["to"].split("(")[0].rpartition(".")[0] for rows in shown for row in rows}
            classes = sorted(classes_reaching(bug.faulty, ran).intersection(classes))
        options = ["--profile", "bb,bbe", "--resume"]
        return record(bug, difa, options, junit(bug.faulty, classes), "locate-suite.txt") if classes else 0

    return float(cached(bug.folder / "locate-suite.json", run))


def classes_reaching(version: Version, targets: set[str]) -> set[str]:
    """By any chain of references in constant pools."""
    users: dict[str, set[str]] = {}
    for folder in (version.classes, version.test_classes):
        for file in folder.rglob("*.class"):
            user = ".".join(file.relative_to(folder).with_suffix("").parts)
            for name in set(re.findall(rb"org/[\w/$]+", file.read_bytes())):
                users.setdefault(name.decode().replace("/", "."), set()).add(user)
    reaching, pending = set(targets), list(targets)
    while pending:
        new = users.get(pending.pop(), set()) - reaching
        reaching |= new
        pending += new
    return reaching


def failing(bug: Bug, difa: str) -> list[str]:
    return [row["test"] for row in difa_json(difa, bug, "list") if row["outcome"] != "pass"]


def drop_other_failures(bug: Bug, difa: str) -> list[str]:
    """Forgets the failing tests that Defects4J does not list, and those that fail on the fixed version too."""

    def run() -> list[str]:
        suspects = failing(bug, difa)
        if (fixed := recorded(bug.fixed)) and fixed.is_whole:
            kept = fixed.passing()
        else:
            log = bug.folder / "locate-fixed.txt"
            run_logged(junit(bug.fixed, sorted({test.split("#")[0] for test in bug.triggers})), bug.fixed, log)
            failures = re.findall(r"^\d+\) (\w+)\((\S+)\)$", log.read_text("latin-1"), re.MULTILINE)
            kept = set(suspects) - {f"{owner}#{method}" for method, owner in failures}
        dropped = [test for test in suspects if test not in kept or test not in bug.triggers]
        for test in dropped:
            subprocess.run([difa, "--store", str(store_of(bug)), "forget", test], check=True, capture_output=True)
        return dropped

    return list(cached(bug.folder / "locate-dropped.json", run))
