#!/usr/bin/env python3
"""Seeds one regression among ten harmless edits, and counts how often `locate` puts the guilty edit first.

    scripts/studies/guilty_edit.py PROJECT work/guilty --package org.example --class-path jars.txt --files 'db/*.sql'

PROJECT has Maven's layout, and its tests are compiled. It is copied, and built with javac from then on. The class path
must hold JUnit's console launcher. Each regression's store stays in WORK, so `--regressions 0` ranks them again.

The weights of an edit were set by judgement, before the 20 regressions of docs/studies.md were drawn. An annotation is
hardest to find: neither of the two among them came first.
"""

import argparse
import itertools
import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from commons import program
from seeds import ANNOTATION, IN_INITIALISER, IN_METHOD, Edit, Patterns, edits_of, lines_of
from study import absolute

HARMLESS_EDITS = 10
# So many of them lie in the guilty file, as the edits of one commit lie close together.
NEIGHBOURS = 3
LIMIT_SECONDS = 400
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
GUILTY = {**IN_METHOD, **IN_INITIALISER}
IN_FILE: Patterns = [(r"(INTO |TABLE |\$\{|\*\{|^[\w.-]+=)(\w+)", r"\1\2x"), (r"^INSERT .*;$", "")]
# Each changes the bytecode and not the result. All but the first lie on the way of a value or a decision.
HARMLESS: list[Patterns] = [
    [(r"^(\s+)((?:public|private|protected) [^(=]+ \w+\(.*\{)$", r"\1\2\n\1System.out.flush();")],
    [(r"\bif \((.*)\) \{$", r"if (Boolean.TRUE.equals(\1)) {")],
    [(r"(?<![\w.)])([\w.]+) == null", r"java.util.Objects.isNull(\1)")],
    [(r"(?<![\w.)])([\w.]+) != null", r"java.util.Objects.nonNull(\1)")],
    [(r"^(\s+)return ((?!null|.*(?:->|::|<>))\S.*);$", r"\1var outcome = \2;\n\1return outcome;")],
    [(r'^(?!.*(?:static final|case |\\|\'))([^"]*)("[^"]*")', r"\1String.valueOf(\2)")],
    [(r"^(\s+)((?:public|protected) [^(=]+ \w+\(.*\{)$", r"\1@Deprecated \2")],
]
COMMENTS = {".sql": "-- checked", ".html": "<!-- checked -->", ".xml": "<!-- checked -->", ".properties": "# checked"}


def statement_around(lines: list[str], at: int) -> range:
    """A compiler may give an instruction any line of its statement."""
    first, last = at, at
    while first > 0 and not re.search(r"(^|[;{}]|\*/)\s*$|^\s*//", lines[first - 1]):
        first -= 1
    while last + 1 < len(lines) and not re.search(r"[;{}]\s*$", lines[last]):
        last += 1
    return range(first, last + 1)


def truth_of(guilty: Edit, shift: int) -> dict[str, object]:
    """What counts as finding the edit. `shift` is the number of lines that were added above it."""
    truth: dict[str, object] = {"kind": guilty.kind, "file": guilty.file.as_posix(), "text": guilty.text.strip()}
    lines = lines_of(guilty.file)
    if guilty.kind in ("alter an annotation", "alter a constant"):
        declaration = next(it for it in lines[guilty.line :] if not it.strip().startswith("@"))
        name = re.search(r"(?:class|interface) (\w+)|(\w+) ?[(;=]", declaration)
        return {**truth, "member": name and (name[1] or name[2])}
    if guilty.file.suffix == ".java":
        own = list(statement_around(lines, guilty.line))
        if not guilty.text:
            # The line is gone, so its neighbours stand for it.
            code = [at for at, line in enumerate(lines) if not re.match(r"\s*(//.*)?$", line)]
            own += [max(at for at in code if at < own[0]), min(at for at in code if at > own[-1])]
        truth["lines"] = [at + 1 + shift for at in own]
    return truth


class Study:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.project = options, options.work / "project"
        shutil.rmtree(self.project, ignore_errors=True)
        shutil.copytree(options.project, self.project, ignore=shutil.ignore_patterns(".git", ".difa"))
        self.jars = options.class_path.read_text().strip()
        self.sources = [it for it in sorted((self.project / "src/main/java").rglob("*.java")) if "-" not in it.name]
        self.resources = self.project / "src/main/resources"
        self.files = sorted({file for glob in options.files for file in self.resources.glob(glob)})
        self.base = options.work / "base"
        if not self.base.exists() and not (self.builds() and self.record(self.base) == 0):
            sys.exit("error: the project does not build, or its tests do not pass")

    def builds(self) -> bool:
        classes = self.project / "target/classes"
        for old in classes.rglob("*.class"):
            old.unlink()
        for file in self.files:
            shutil.copy(file, classes / file.relative_to(self.resources))
        javac = ["javac", *(f"-J{it}" for it in QUICK_START), "-g", "-parameters", "-proc:none", "-encoding", "UTF-8"]
        command = [*javac, "-cp", self.jars, "-d", str(classes), *map(str, self.sources)]
        return subprocess.run(command, capture_output=True, check=False).returncode == 0

    def record(self, store: Path) -> int:
        path = os.pathsep.join(["target/test-classes", "target/classes", self.jars])
        run = [self.options.difa, "run", "--store", str(store), "--affected", "--profile", self.options.profile]
        java = ["java", *QUICK_START, "-Xmx512m", "-cp", path, "org.junit.platform.console.ConsoleLauncher", "execute"]
        command = [*run, "--include", f"{self.options.package}.*", "--", *java, "--scan-classpath=target/test-classes"]
        command += [f"--exclude-classname={pattern}" for pattern in self.options.leave_out]
        try:
            return subprocess.run(command, cwd=self.project, capture_output=True, timeout=LIMIT_SECONDS).returncode
        except subprocess.TimeoutExpired:
            return -1

    def guilty_edits(self) -> Iterator[Edit]:
        """Takes the kinds in turn, and each kind's places in random order."""
        by_kind = [edits_of(kind, patterns, self.sources) for kind, patterns in GUILTY.items()]
        annotations = edits_of("alter an annotation", ANNOTATION, self.sources)
        in_files = edits_of("alter a file", IN_FILE, self.files)
        by_kind += [annotations, in_files[::2], in_files[1::2]]
        for places in by_kind:
            random.Random(self.options.seed).shuffle(places)
        return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*reversed(by_kind))))

    def harmless_edits(self, guilty: Edit, chance: random.Random) -> list[Edit]:
        edits = [edit for patterns in HARMLESS for edit in edits_of("harmless", patterns, self.sources)]
        chance.shuffle(edits)
        others = [file for file in self.files if file != guilty.file and file.suffix in COMMENTS]
        chosen = [
            Edit("harmless", file, len(lines_of(file)) - 1, f"{lines_of(file)[-1]}\n{COMMENTS[file.suffix]}")
            for file in chance.sample(others, min(2, len(others)))
        ]
        near = [edit for edit in edits if edit.file == guilty.file and abs(edit.line - guilty.line) > 3]
        for edit in near[:NEIGHBOURS] + [edit for edit in edits if edit.file != guilty.file]:
            if all((edit.file, edit.line) != (it.file, it.line) for it in chosen):
                chosen.append(edit)
        return chosen[:HARMLESS_EDITS]

    def try_regression(self, guilty: Edit, folder: Path) -> bool:
        """Whether the edits compile and make a test fail."""
        harmless = self.harmless_edits(guilty, random.Random(folder.name))
        shift = sum(it.text.count("\n") for it in harmless if it.file == guilty.file and it.line < guilty.line)
        truth = truth_of(guilty, shift)
        originals = {edit.file: edit.file.read_bytes() for edit in [guilty, *harmless]}
        try:
            for edit in sorted([guilty, *harmless], key=lambda it: -it.line):
                lines = lines_of(edit.file)
                lines[edit.line] = edit.text
                edit.file.write_text("\n".join(lines), encoding="latin-1")
            if not self.builds():
                return False
            shutil.rmtree(folder / "store", ignore_errors=True)
            shutil.copytree(self.base, folder / "store")
            if self.record(folder / "store") != 1:
                shutil.rmtree(folder / "store")
                return False
            (folder / "truth.json").write_text(json.dumps(truth))
            return True
        finally:
            for file, content in originals.items():
                file.write_bytes(content)


def rank(folder: Path, difa: str) -> tuple[str, int | None, int]:
    """The kind of edit, its place in the output, and the number of causes."""
    truth = json.loads((folder / "truth.json").read_text())
    command = [difa, "locate", "--store", str(folder / "store"), "--format", "json", "--top", "20"]
    rows = json.loads(subprocess.run(command, capture_output=True, check=False).stdout or "[]")

    def is_guilty(row: dict[str, object]) -> bool:
        if not truth["file"].endswith(f"/{row['file']}"):
            return False
        if "member" in truth:
            return re.search(rf"\.{truth['member']}(\(.*\)[^:]*)?$", str(row["statement"])) is not None
        return "lines" not in truth or row["line"] in truth["lines"]

    place = next((place for place, row in enumerate(rows, 1) if is_guilty(row)), None)
    causes = sum(row["rank"] == 1 for row in rows)
    print(folder.name, truth["kind"], Path(truth["file"]).name, place or "-", causes, sep="\t", file=sys.stderr)
    return truth["kind"], place, causes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=absolute)
    parser.add_argument("work", type=absolute, help="a folder for the copy and the stores")
    parser.add_argument("--package", required=True, help="of the classes to trace")
    parser.add_argument("--class-path", type=absolute, required=True, metavar="FILE", help="holds the tests' jars")
    parser.add_argument("--files", action="append", default=[], metavar="GLOB", help="resources to edit too")
    parser.add_argument("--leave-out", action="append", default=[], metavar="REGEX", help="test classes not to run")
    parser.add_argument("--profile", default="full")
    parser.add_argument("--difa", type=program, default="difa-profile", help="the binary (default: on the path)")
    parser.add_argument("--regressions", type=int, default=40, metavar="N", help="how many more to record")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    options = parser.parse_args()
    if options.regressions:
        study, left = Study(options), options.regressions
        for number, guilty in enumerate(study.guilty_edits()):
            folder = options.work / f"edit-{options.seed}-{number:03}"
            if left and not folder.exists():
                folder.mkdir()
                left -= study.try_regression(guilty, folder)
    by_kind = defaultdict(list)
    for truth in sorted(options.work.glob("edit-*/truth.json")):
        kind, place, causes = rank(truth.parent, options.difa)
        for group in (kind, "all"):
            by_kind[group].append((place == 1, place is not None and place <= 3, causes == 1))
    print("kind\tregressions\tfirst\tin the first 3\tshown as one cause")
    for kind, results in sorted(by_kind.items()):
        print(kind, len(results), *map(sum, zip(*results, strict=True)), sep="\t")


if __name__ == "__main__":
    main()
