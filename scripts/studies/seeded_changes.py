#!/usr/bin/env python3
"""Seeds changes in the source of commons-cli, and checks that `affected` selects every test whose verdict changes.

    scripts/studies/seeded_changes.py work/changes

Needs mvn, to fetch the library. Writes a row for each change to WORK/changes.tsv, and fails if a test is missed.
"""

import argparse
import itertools
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from commons import LIBRARIES, REPORT, class_path, prepare, program, read_verdicts
from study import absolute, fetch_jar, write_tsv

LIBRARY = LIBRARIES["cli"]
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
METHODS = ["affected", "by slice", "by class"]
CLASS_HEAD = r"^((?:public |final |abstract )*class \w+[^{]*\{)"
# By kind: a pattern for one line, and what replaces it.
EDITS = {
    "negate a comparison": [(" == ", " != "), (" != ", " == ")],
    "swap and, or": [(" && ", " || "), (r" \|\| ", " && ")],
    "move a boundary": [(" < ", " <= "), (" > ", " >= "), (r" \+ 1\b", ""), (r" - 1\b", "")],
    "flip a boolean": [(r"\btrue\b", "false"), (r"\bfalse\b", "true")],
    "drop a call": [(r"^\s+[\w.]+\(.*\);$", "")],
    "alter a string": [(r'^((?!.*static final)[^"]*"[^"]*)"', r'\1x"')],
    "alter a constant": [
        (r'(static final String \w+ = "[^"]*)"', r'\1x"'),
        (r"(static final int \w+ = .*);", r"\1 + 1;"),
    ],
    "alter a static initialiser": [(r"(static final (?!String |int |long |char )\S+ \w+ = ).*;", r"\1null;")],
    "add an override": [
        (CLASS_HEAD, r'\1 public String toString() { return ""; }'),
        (CLASS_HEAD, r"\1 public boolean equals(Object other) { return true; }"),
    ],
    "change a supertype": [
        (r" implements [\w, ]+ \{", " {"),
        (r"extends ParseException\b", "extends RuntimeException"),
    ],
}


@dataclass(frozen=True)
class Change:
    kind: str
    file: Path
    line: int
    text: str


def changes(sources: Path, seed: int) -> Iterator[Change]:
    """Takes the kinds in turn, and each kind's places in random order."""
    by_kind: dict[str, list[Change]] = {kind: [] for kind in EDITS}
    for file in sorted(sources.rglob("*.java")):
        for number, line in enumerate(file.read_text(encoding="latin-1").split("\n")):
            if not re.match(r"\s*(/?\*|//|@|import )|[^{;=(]*$", line):
                for kind, edits in EDITS.items():
                    edited = (re.sub(pattern, replacement, line, count=1) for pattern, replacement in edits)
                    by_kind[kind] += [Change(kind, file, number, text) for text in edited if text != line]
    for places in by_kind.values():
        random.Random(seed).shuffle(places)
    return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*by_kind.values())))


def compiles(work: Path, part: str, output: str) -> bool:
    javac = ["javac", *(f"-J{option}" for option in QUICK_START), "-g", "-nowarn", "-encoding", "ISO-8859-1"]
    for old in (work / output).rglob("*.class"):
        old.unlink()
    files = map(str, (work / "src" / part / "java").rglob("*.java"))
    command = [*javac, "-cp", os.pathsep.join(class_path(work)), "-d", output, *files]
    return subprocess.run(command, cwd=work, capture_output=True, check=False).returncode == 0


def verdicts(work: Path, prefix: list[str]) -> dict[str, str]:
    """JUnit's own, by the names that the store uses. A test that hangs fails."""
    shutil.rmtree(work / "reports", ignore_errors=True)
    java = ["java", *QUICK_START, "-Xmx256m", "-cp", os.pathsep.join(class_path(work))]
    launcher = ["org.junit.platform.console.ConsoleLauncher", "execute", "--scan-classpath=target/test-classes"]
    launcher += ["--details=none", "--reports-dir=reports"]
    limit = [
        "--config=junit.jupiter.execution.timeout." + it for it in ("default=5s", "thread.mode.default=SEPARATE_THREAD")
    ]
    subprocess.run([*prefix, *java, *launcher, *([] if prefix else limit)], cwd=work, capture_output=True, timeout=60)
    return {name_of(test): verdict for test, verdict in read_verdicts(work / "reports" / REPORT).items()}


def name_of(unique_id: str) -> str:
    classes = re.findall(r"\[(?:nested-)?class:([^]]+)]", unique_id)
    method = re.findall(r"\[(?:method|test-template|test-factory):(\w+)", unique_id)
    return "#".join(["$".join(classes), *method]) + "".join(f"[{n}]" for n in re.findall(r":#(\d+)]", unique_id))


def class_files(work: Path) -> dict[str, bytes]:
    files = ((root, file) for root in (work / "target").iterdir() for file in root.rglob("*.class"))
    return {".".join(file.relative_to(root).with_suffix("").parts): file.read_bytes() for root, file in files}


class Study:
    def __init__(self, work: Path, difa: str) -> None:
        self.work, self.difa = work, [difa, "--store", str(work / "store")]
        prepare(LIBRARY, work)
        for part, classifier, output in [("main", "sources", "classes"), ("test", "test-sources", "test-classes")]:
            with zipfile.ZipFile(fetch_jar(f"{LIBRARY.coordinates}:jar:{classifier}", work)) as sources:
                sources.extractall(work / "src" / part / "java")
            if not compiles(work, part, f"target/{output}"):
                sys.exit(f"error: src/{part} does not compile")
        shutil.copytree(work / "target", work / "unchanged", dirs_exist_ok=True)
        self.class_files = class_files(work)
        verdicts(work, [*self.difa, "run", "--fresh", "--include", f"{LIBRARY.package}.*", "--"])
        self.before = {test: verdict for test, verdict in verdicts(work, []).items() if verdict != "skip"}
        if self.before.keys() != self.column("test", "list"):
            sys.exit("error: the store's tests are not those that JUnit reported")
        methods = {test: self.column("to", "show", test, "--profile", "mc") for test in self.before}
        self.classes_run = {test: {it.split("(")[0].rsplit(".", 1)[0] for it in ran} for test, ran in methods.items()}

    def column(self, name: str, *arguments: str) -> set[str]:
        command = [*self.difa, *arguments, "--format", "json"]
        return {row[name] for row in json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))}

    def selections(self) -> list[set[str]]:
        """As METHODS."""
        affected = ["affected", *(f"--classes={self.work / 'target' / it}" for it in ("classes", "test-classes"))]
        changed = {name for name, content in class_files(self.work).items() if self.class_files.get(name) != content}
        by_class = {test for test, classes in self.classes_run.items() if classes & changed}
        return [self.column("test", *affected), self.column("test", *affected, "--by", "slice"), by_class]

    def try_change(self, change: Change) -> list[int] | None:
        """The verdicts that change, and what each method selects and misses. None if the suite cannot run."""
        original = change.file.read_text(encoding="latin-1")
        lines = original.split("\n")
        lines[change.line] = change.text
        change.file.write_text("\n".join(lines), encoding="latin-1")
        try:
            if not compiles(self.work, "main", "target/classes"):
                return None
            # Tests hold copies of constants, and may rely on a supertype.
            needs_tests = change.kind in ("alter a constant", "change a supertype")
            if needs_tests and not compiles(self.work, "test", "target/test-classes"):
                return None
            after = verdicts(self.work, [])
            differing = {test for test, verdict in self.before.items() if after.get(test) != verdict}
            return [len(differing), *(len(it) for chosen in self.selections() for it in (chosen, differing - chosen))]
        except (subprocess.TimeoutExpired, FileNotFoundError):
            print(f"{change.file.name}:{change.line + 1}: JUnit did not finish, so this change is left out")
            return None
        finally:
            change.file.write_text(original, encoding="latin-1")
            shutil.copytree(self.work / "unchanged", self.work / "target", dirs_exist_ok=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=absolute, help="a folder for the library, the store and the results")
    parser.add_argument("--difa", type=program, default="difa-profile", help="the binary (default: on the path)")
    parser.add_argument("--changes", type=int, default=100, metavar="N")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    options = parser.parse_args()
    study = Study(options.work, options.difa)
    tried = ((change, study.try_change(change)) for change in changes(options.work / "src/main/java", options.seed))
    results = list(itertools.islice(((change, counts) for change, counts in tried if counts), options.changes))
    columns = [f"{method}: {what}" for method in METHODS for what in ("selected", "missed")]
    rows = [[it.kind, f"{it.file.name}:{it.line + 1}", it.text.strip(), *counts] for it, counts in results]
    write_tsv(options.work / "changes.tsv", ["kind", "place", "new line", "verdicts changed", *columns], rows)
    differing, *by_method = zip(*(counts for _, counts in results), strict=True)
    print(f"{len(study.before)} tests, {len(rows)} changes, of which {sum(map(bool, differing))} change", end=" ")
    print(f"{sum(differing)} verdicts\nmethod\tmean % selected\tverdicts missed\tchanges with a miss")
    for method, selected, missed in zip(METHODS, by_method[::2], by_method[1::2], strict=True):
        share = 100 * statistics.mean(selected) / len(study.before)
        print(method, f"{share:.1f}", sum(missed), sum(map(bool, missed)), sep="\t")
    return 1 if any(by_method[1]) else 0


if __name__ == "__main__":
    sys.exit(main())
