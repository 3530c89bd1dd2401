#!/usr/bin/env python3
"""Plays a library's history through `mvn test` and through `difa-profile run --affected -- mvn test`.

    scripts/studies/defects4j/history.py SUBJECTS WORK

The revisions are those of Defects4J's last bugs in a project, each first faulty and then fixed. As in CI, every build
starts without classes, and only the store is kept. The first revision fills the store. At the end, with no change,
`run --affected` is timed against `mvn test -DskipTests`. Times are CPU seconds of all processes. A run that was stopped
goes on where it was.
"""

import os
import shutil
import statistics
import subprocess
import xml.etree.ElementTree as ElementTree
from dataclasses import asdict, dataclass
from pathlib import Path

from bugs import LIBRARIES, Bug, Version, read_bugs
from building import LEFT_OUT, SHORT_LIVED, Builder
from harness import JAVA, argument_parser, cached
from study import percentage, write_tsv

MAVEN = ["mvn", "--batch-mode", "--quiet", "test"]
POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>study</groupId><artifactId>subject</artifactId><version>1</version>
  <properties>
    <maven.compiler.release>8</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <argLine>{jvm_options}</argLine>
  </properties>
  <dependencies>{dependencies}</dependencies>
  <build>
    <sourceDirectory>{bug.main}</sourceDirectory>
    <testSourceDirectory>{bug.test}</testSourceDirectory>
    <resources>
      <resource><directory>src/main/resources</directory></resource>
      <resource><directory>{bug.main}</directory><excludes><exclude>**/*.java</exclude></excludes></resource>
    </resources>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId><version>3.13.0</version>
        <configuration><testExcludes>{left_out}</testExcludes></configuration>
      </plugin>
      <plugin><artifactId>maven-surefire-plugin</artifactId><version>3.5.2</version></plugin>
    </plugins>
  </build>
</project>
"""


@dataclass(frozen=True)
class Build:
    cpu_seconds: float
    status: int
    ran: int
    failed: list[str]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--project", default="Cli", choices=["Cli", "Codec", "Jsoup"])
    parser.add_argument("--revisions", type=int, default=30, metavar="N", help="after the first (default: 30)")
    options = parser.parse_args()
    bugs = [bug for bug in read_bugs(options.subjects, options.work) if bug.project == options.project]
    versions = [version for bug in sorted(bugs, key=lambda bug: bug.number) for version in (bug.faulty, bug.fixed)]
    Builder(options.subjects).fetch_project(bugs[0])
    folder = options.work / f"{options.project}-history"
    selective = [options.difa, "--store", str(folder / "store"), "run", "--affected", "--", *MAVEN]

    def build_clean(version: Version, command: list[str], tree: Path, log: Path) -> dict[str, object]:
        check_out(version, tree)
        return asdict(build(command, tree, log))

    results: dict[str, list[Build]] = {}
    for name, command in [("all", MAVEN), ("affected", selective)]:
        for version in versions[-options.revisions - 1 :]:
            log = folder / f"{version.tag}-{name}.txt"
            built = cached(log.with_suffix(".json"), build_clean, version, command, folder / name, log)
            results.setdefault(version.tag, []).append(Build(**built))
    report(results, folder / "results.tsv")
    time_unchanged(selective, folder)


def check_out(version: Version, tree: Path) -> None:
    shutil.rmtree(tree, ignore_errors=True)
    tree.mkdir(parents=True)
    archive = subprocess.check_output(["git", "-C", version.bug.repository, "archive", version.tag])
    subprocess.run(["tar", "-x", "-C", tree], input=archive, check=True)
    (tree / "pom.xml").write_text(pom(version.bug))


def pom(bug: Bug) -> str:
    dependency = "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
    return POM.format(
        bug=bug,
        jvm_options=" ".join(JAVA[1:]),
        dependencies="".join(dependency.format(*library.split(":")) for library in LIBRARIES[bug.project]),
        left_out="".join(f"<exclude>**/{name}</exclude>" for name in sorted(LEFT_OUT)),
    )


def build(command: list[str], tree: Path, log: Path) -> Build:
    reports = tree / "target/surefire-reports"
    shutil.rmtree(reports, ignore_errors=True)
    before = sum(os.times()[2:4])
    with log.open("wb") as output:
        environment = os.environ | {"MAVEN_OPTS": " ".join(SHORT_LIVED)}
        status = subprocess.run(command, cwd=tree, env=environment, stdout=output, stderr=output).returncode
    seconds = sum(os.times()[2:4]) - before
    cases = [case for file in reports.glob("TEST-*.xml") for case in ElementTree.parse(file).iter("testcase")]
    failed = [case for case in cases if case.find("failure") is not None or case.find("error") is not None]
    ran = sum(case.find("skipped") is None for case in cases)
    return Build(seconds, status, ran, sorted(f"{case.get('classname')}#{case.get('name')}" for case in failed))


def report(results: dict[str, list[Build]], table: Path) -> None:
    columns = ["revision", "tests", "run", "failures", "missed", "false", "seconds", "seconds_affected"]
    rows = []
    for tag, (whole, part) in results.items():
        if whole.ran == 0:
            raise SystemExit(f"{tag} does not build: see its log in {table.parent}")
        missed, false = set(whole.failed) - set(part.failed), set(part.failed) - set(whole.failed)
        counts = [whole.ran, part.ran, len(whole.failed), len(missed), len(false)]
        rows.append([tag, *counts, round(whole.cpu_seconds, 1), round(part.cpu_seconds, 1)])
    write_tsv(table, columns, rows)
    first, *later = rows
    total = {column: sum(float(str(row[at])) for row in later) for at, column in enumerate(columns) if at > 0}
    print(f"Filling the store at {first[0]}: {first[-1]} s, against {first[-2]} s.")
    print(f"{len(later)} revisions: {total['seconds_affected']:.0f} s, against {total['seconds']:.0f} s.")
    print(
        f"Ran {total['run']:.0f} of {total['tests']:.0f} tests ({percentage(int(total['run']), int(total['tests']))})."
    )
    print(f"Of {total['failures']:.0f} failures, {total['missed']:.0f} were missed; {total['false']:.0f} were false.")


def time_unchanged(selective: list[str], folder: Path, repetitions: int = 5) -> None:
    """Tests that fail on the last revision would be due each time, so they are filtered out."""
    log, tree = folder / "unchanged.txt", folder / "affected"
    failed = build(MAVEN, tree, log).failed
    filters = ["-Dtest=" + ",".join(["*Test", *(f"!{test}" for test in failed)])] if failed else []
    commands = [[*selective, *filters], [*MAVEN, "-DskipTests"]]
    build(commands[0], tree, log)
    builds = [[build(command, tree, log) for command in commands] for _ in range(repetitions)]
    ours, theirs = (statistics.median(pair[side].cpu_seconds for pair in builds) for side in (0, 1))
    ran = sum(pair[0].ran for pair in builds)
    print(f"With nothing changed: {ran} tests ran; {ours:.2f} s, against {theirs:.2f} s ({ours / theirs:.2f} times).")


if __name__ == "__main__":
    main()
