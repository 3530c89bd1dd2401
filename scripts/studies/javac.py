#!/usr/bin/env python3
"""Profiles the JDK's own javac on the Jacks suite, and selects its tests.

    scripts/studies/javac.py work/javac --subjects subjects
    scripts/studies/javac.py work/javac-sample --subjects subjects --every 20

A test fails if javac disagrees with its verdict. Jacks dates from 2002, so many failures are changes in the language
and no bugs. What stands in for a defect is a family of tests: a test's name without its last part.
"""

import json
from pathlib import Path

from study import Subject, absolute, argument_parser, run_study, unpack, write_lines

ENCODING = "iso-8859-1"


def prepare(work: Path, subjects: Path) -> Subject:
    """Writes each test's sources into NAME/sources, and its verdict and the files to compile into NAME/case.txt."""
    unpack(subjects / "jacks.tar.xz", work)
    cases = [json.loads(line) for line in (work / "jacks" / "cases.jsonl").read_bytes().splitlines()]
    for case in cases:
        folder = work / "cases" / case["id"]
        for name, text in case["files"].items():
            source = folder / "sources" / name
            source.parent.mkdir(parents=True, exist_ok=True)
            source.write_bytes(text.encode(ENCODING))
        write_lines(folder / "case.txt", [case["expected"], *case["compile"]])
    return Subject(
        driver="JavacDriver",
        data=work / "cases",
        tests=[case["id"] for case in cases],
        jars=[],
        include="com.sun.tools.javac.*",
        metric="proportional",
        heap_mib=1024,
        timeout_seconds=900,
        defect_of=lambda test, _: test.rsplit("-", 1)[0],
    )


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--subjects", type=absolute, required=True, help="the folder that holds jacks.tar.xz")
    options = parser.parse_args()
    run_study(options, lambda: prepare(options.work, options.subjects))
