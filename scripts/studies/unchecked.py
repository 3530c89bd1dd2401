#!/usr/bin/env python3
"""Judges `unchecked` by PIT: a mutant on a line that no test checks should survive more often than others.

    scripts/studies/unchecked.py work/cli cli
    scripts/studies/unchecked.py work/lang3 lang3 --sample 20

With --sample, only that many classes, drawn by a seed, are mutated, and only their own test classes run, under both
tools. Needs mvn. The flags that a killed mutant contradicts are left in WORK/wrong-flags.tsv.

For docs/studies.md, all of commons-cli was mutated, with 8 classes of commons-codec and 14 of commons-lang3. The rule
for decisions whose other branch never ran came from reading the wrong flags in commons-cli.
"""

import argparse
import json
import os
import random
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from commons import LIBRARIES, Library, prepare, program, run_pit, run_suite
from study import absolute, write_tsv

SAMPLED_BYTES = range(2000, 8000)


@dataclass(frozen=True)
class Mutant:
    file: str
    line: int
    description: str
    survives: bool


def sample_classes(work: Path, count: int) -> list[str]:
    """Of the top-level classes of middling size that have a test class of their own name."""
    folder = work / "target/classes"
    paths = sorted(
        file.relative_to(folder).with_suffix("")
        for file in folder.rglob("*.class")
        if file.stat().st_size in SAMPLED_BYTES
    )
    tested = [".".join(path.parts) for path in paths if (work / f"target/test-classes/{path}Test.class").exists()]
    random.Random(0).shuffle(tested)
    return tested[:count]


def covered_mutants(report: Path) -> list[Mutant]:
    mutants = []
    for mutation in ElementTree.parse(report).iter("mutation"):
        if mutation.get("status") not in ("NO_COVERAGE", "NON_VIABLE", "RUN_ERROR"):
            package = mutation.findtext("mutatedClass", "").split(".")[:-1]
            file, line = "/".join([*package, mutation.findtext("sourceFile", "")]), mutation.findtext("lineNumber", "")
            mutants.append(
                Mutant(file, int(line), mutation.findtext("description", ""), mutation.get("status") == "SURVIVED")
            )
    return mutants


def cpu_seconds(work: Callable[[], object]) -> float:
    before = sum(os.times()[2:4])
    work()
    return sum(os.times()[2:4]) - before


def measure(library: Library, options: argparse.Namespace) -> None:
    work: Path = options.work
    store, difa = work / "checks-store", [options.difa, "--store", str(work / "checks-store")]
    classes = sample_classes(work, options.sample) if options.sample else [f"{library.package}.*"]
    tests = [f"{name}Test" for name in classes]
    if not store.exists():
        options.classes = "|".join(tests)
        run_suite(
            library, options, "checks", [*difa, "run", "--profile", "slicep", "--include", f"{library.package}.*", "--"]
        )
    if not (work / "pit/mutations.xml").exists():
        targets = [*classes, *(f"{name}$*" for name in classes)]
        seconds = cpu_seconds(lambda: run_pit(work, options.java, targets, tests, library.java_options))
        print(f"PIT: {seconds:.0f} s of CPU")
    with (work / "unchecked.json").open("wb") as output:
        command = [*difa, "unchecked", "--format", "json"]
        print(f"unchecked: {cpu_seconds(lambda: subprocess.run(command, stdout=output, check=True)):.1f} s of CPU")


def compare(work: Path) -> None:
    flags = {(row["file"], row["line"]) for row in json.loads((work / "unchecked.json").read_text())}
    mutants = covered_mutants(work / "pit/mutations.xml")
    flagged = [mutant for mutant in mutants if (mutant.file, mutant.line) in flags]
    survivors, caught = (sum(mutant.survives for mutant in some) for some in (mutants, flagged))
    print(f"On unchecked lines {caught} of {len(flagged)} covered mutants survive.")
    print(f"On other lines {survivors - caught} of {len(mutants) - len(flagged)} survive.")
    if flagged and survivors > caught:
        ratio = caught / len(flagged) / ((survivors - caught) / (len(mutants) - len(flagged)))
        print(f"The ratio is {ratio:.1f}, and {caught / survivors:.0%} of the survivors are flagged.")
    wrong = ((mutant.file, mutant.line, mutant.description) for mutant in flagged if not mutant.survives)
    write_tsv(work / "wrong-flags.tsv", ["file", "line", "mutant"], wrong)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=absolute, help="a folder for the library, the store and the results")
    parser.add_argument("library", choices=LIBRARIES)
    parser.add_argument("--difa", type=program, default="difa-profile", help="the binary (default: on the path)")
    parser.add_argument("--java", type=program, default="java", help="the JVM to test on (default: on the path)")
    parser.add_argument("--sample", type=int, metavar="N", help="mutate only N classes")
    options = parser.parse_args()
    prepare(LIBRARIES[options.library], options.work)
    measure(LIBRARIES[options.library], options)
    compare(options.work)


if __name__ == "__main__":
    main()
