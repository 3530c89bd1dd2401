#!/usr/bin/env python3
"""Profiles JTidy on 500 HTML pages, and selects among them. Needs mvn, to fetch JTidy.

    scripts/studies/jtidy.py work/jtidy --subjects subjects

A page fails if JTidy throws, hangs or runs out of memory on it. Pages that throw at one place share a defect, and those
on which JTidy never finishes are counted as one defect.

SUBJECTS/html.tar.xz holds html/manifest.tsv and the files that it names. The manifest has a header and the columns
`path`, `source` and `config`, in that order, with paths from html/. `config` is a file of JTidy's settings, or empty
for `tidy-mark=false` and `wrap=0`. The pages behind docs/studies.md, of which 5 fail, were:

    180  JTidy's tests, under JTidy's licence from the W3C
    135  the tests of HTML Tidy (tidy-html5), under HTML Tidy's licence from the W3C
     93  Debian's package stl-manual, by Hewlett-Packard and Silicon Graphics, under an old-style MIT licence
     92  Debian's package xfig-doc 3.2.8b, under Xfig's licence

The project does not have their list. So your own sample repeats the method, and will give other figures.
"""

from pathlib import Path

from study import Subject, Verdict, absolute, argument_parser, fetch_jar, read_tsv, run_study, unpack


def prepare(work: Path, subjects: Path) -> Subject:
    unpack(subjects / "html.tar.xz", work)
    return Subject(
        driver="JTidyDriver",
        data=work / "html",
        tests=[row["path"] for row in read_tsv(work / "html" / "manifest.tsv")],
        jars=[fetch_jar("net.sf.jtidy:jtidy:r938", work)],
        include="org.w3c.tidy.*",
        metric="proportional-binary",
        heap_mib=256,
        timeout_seconds=30,
        defect_of=defect_of,
    )


def defect_of(_test: str, verdict: Verdict) -> str:
    never_finishes = verdict.cause == "timeout" or verdict.cause.startswith("OutOfMemoryError")
    return "endless loop" if never_finishes else verdict.cause


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--subjects", type=absolute, required=True, help="the folder that holds html.tar.xz")
    options = parser.parse_args()
    run_study(options, lambda: prepare(options.work, options.subjects))
