#!/usr/bin/env python3
"""Runs Xerces on the XML conformance suite with JaCoCo and then with difa-profile, and compares the covered lines.

Prints the counts, and writes the lines that differ to WORK/jacoco-differences.tsv. Fails if JaCoCo covers a line
that difa-profile does not, bar NEVER_RUN. Needs mvn and npm.

difa-profile counts a block when it is entered. So it also covers lines on which an exception left the method before
JaCoCo's next probe, and the synthetic accessors that JaCoCo filters out. JaCoCo covers NEVER_RUN only because it
inlines a `jsr` subroutine after that line, which takes its line number.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import xerces
from study import DRIVERS, absolute, fetch_jar, write_tsv

JACOCO = "0.8.13"
NEVER_RUN = ("org/apache/xerces/impl/XMLDocumentScannerImpl.java", 862)
Line = tuple[str, int]


def run(*command: str | Path, given: str = "") -> None:
    subprocess.run(command, input=given, text=True, stdout=sys.stderr, check=True)


def fetch_jacoco(artifact: str, classifier: str, work: Path) -> Path:
    return fetch_jar(f"org.jacoco:org.jacoco.{artifact}:{JACOCO}:jar:{classifier}", work)


def jacoco_lines(report: Path) -> dict[Line, bool]:
    """Whether each line that JaCoCo reports is covered."""
    return {
        (f"{package.get('name')}/{source.get('name')}", int(line.attrib["nr"])): line.get("ci") != "0"
        for package in ElementTree.parse(report).iter("package")
        for source in package.iter("sourcefile")
        for line in source.iter("line")
    }


def covered_lines(tracefile: Path) -> set[Line]:
    covered, source = set(), ""
    for record in tracefile.read_text().splitlines():
        kind, _, value = record.partition(":")
        if kind == "SF":
            source = value
        elif kind == "DA" and value.split(",")[1] != "0":
            covered.add((source, int(value.split(",")[0])))
    return covered


def compare(difa: str, work: Path) -> bool:
    subject = xerces.prepare(work, None)
    classes, store, data = work / "classes", work / "jacoco-store", work / "jacoco.exec"
    class_path = os.pathsep.join(map(str, [classes, *subject.jars]))
    run("javac", "-cp", class_path, "-d", classes, DRIVERS / f"{subject.driver}.java", DRIVERS / "Verdicts.java")
    agent = f"-javaagent:{fetch_jacoco('agent', 'runtime', work)}=destfile={data},append=false"
    suite = ["-cp", class_path, "Verdicts", subject.driver, str(subject.data), str(subject.timeout_seconds), os.devnull]
    run("java", f"{agent},includes={subject.include}", *suite, given="\n".join(subject.tests))
    record = [difa, "run", f"--store={store}", "--profile=bb,bbe", "--test=suite", f"--include={subject.include}"]
    run(*record, "--", "java", *suite, given="\n".join(subject.tests))
    run(difa, "export", "--store", store, "--to", "lcov", "--output", work / "difa.info")
    report = ["report", str(data), f"--classfiles={subject.jars[0]}", f"--xml={work / 'jacoco.xml'}"]
    run("java", "-jar", fetch_jacoco("cli", "nodeps", work), *report)

    ours, reported = covered_lines(work / "difa.info"), jacoco_lines(work / "jacoco.xml")
    theirs = {line for line, is_covered in reported.items() if is_covered}
    differences = {
        "only JaCoCo covers": theirs - ours,
        "JaCoCo filters out": ours - reported.keys(),
        "JaCoCo reports as missed": (ours & reported.keys()) - theirs,
    }
    print(f"both cover\t{len(ours & theirs)}")
    for kind, lines in differences.items():
        print(f"{kind}\t{len(lines)}")
    rows = [(kind, *line) for kind, lines in differences.items() for line in sorted(lines)]
    write_tsv(work / "jacoco-differences.tsv", ["kind", "file", "line"], rows)
    return bool(theirs) and theirs <= ours | {NEVER_RUN}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=absolute, help="a folder for the subject and the results")
    parser.add_argument("--difa", default="difa-profile", help="the binary (default: difa-profile on the path)")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    sys.exit(0 if compare(options.difa, options.work) else 1)
