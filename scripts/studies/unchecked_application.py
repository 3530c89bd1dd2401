#!/usr/bin/env python3
"""Mutates the lines that `unchecked` lists in a Maven module. A line is wrong if a test kills any of its mutants.

    cd PROJECT && difa-profile run -- mvn test
    scripts/studies/unchecked_application.py work/metrics PROJECT/metrics-core

Besides its usual mutators, PIT removes every call and every write of a field. Only the test classes that the recording
ran are used. Needs mvn. Each listed line's verdict is left in WORK/lines.tsv.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

from commons import fetch, program
from study import DRIVERS, absolute, write_tsv

PIT = ["org.pitest:pitest-command-line:1.22.1", "org.pitest:pitest-junit5-plugin:1.2.3"]
MUTATORS = "DEFAULTS,NON_VOID_METHOD_CALLS,EXPERIMENTAL_MEMBER_VARIABLE"
SERVICE = "META-INF/services/org.pitest.mutationtest.build.MutationInterceptorFactory"


def listed_lines(module: Path, difa: str) -> list[str]:
    """Each as `CLASS:LINE`."""
    rows = json.loads(subprocess.check_output([difa, "unchecked", "--format", "json"], cwd=module))
    lines = [(row["statement"].split("(")[0].rpartition(".")[0], row["line"]) for row in rows]
    classes = module / "target/classes"
    return [f"{name}:{line}" for name, line in lines if (classes / f"{name.replace('.', '/')}.class").exists()]


def class_path(report: Path, work: Path) -> list[str]:
    """As Surefire had it, with the launcher that Surefire adds."""
    properties = {it.get("name"): it.get("value", "") for it in ElementTree.parse(report).iter("property")}
    entries = [entry for entry in properties["surefire.test.class.path"].split(os.pathsep) if entry]
    for engine in (Path(entry) for entry in entries if "junit-platform-engine" in entry):
        fetch([f"org.junit.platform:junit-platform-launcher:{engine.parent.name}"], work / "launcher")
    return [*entries, *map(str, work.glob("launcher/junit-platform-launcher*.jar"))]


def mutate(module: Path, work: Path, lines: list[str]) -> None:
    reports = sorted(module.glob("target/surefire-reports/TEST-*.xml"))
    tests, entries = [report.stem.removeprefix("TEST-") for report in reports], class_path(reports[0], work)
    fetch(PIT if (work / "launcher").exists() else PIT[:1], work / "pit-lib")
    plugin = work / "plugin"
    (plugin / SERVICE).parent.mkdir(parents=True, exist_ok=True)
    (plugin / SERVICE).write_text("ListedLines\n")
    subprocess.run(["javac", "-cp", f"{work}/pit-lib/*", "-d", plugin, DRIVERS / "ListedLines.java"], check=True)
    (work / "lines").write_text("\n".join(lines))
    pit = ["java", f"-Dlines={work}/lines", "-cp", f"{plugin}{os.pathsep}{work}/pit-lib/*"]
    pit += ["org.pitest.mutationtest.commandline.MutationCoverageReport", "--includeLaunchClasspath=false"]
    pit += ["--classPath", ",".join(entries), "--mutableCodePaths", str(module / "target/classes")]
    pit += ["--targetClasses", ",".join(sorted({line.split(":")[0] for line in lines}))]
    pit += ["--targetTests", ",".join(tests), "--mutators", MUTATORS, "--features=-FLOGCALL"]
    # A mutant must not count as killed because a context is slow to start.
    pit += ["--timeoutConst", "120000", "--skipFailingTests", "--jvmArgs=-XX:TieredStopAtLevel=1,-XX:+UseSerialGC"]
    pit += ["--sourceDirs", "src", "--reportDir", str(work / "pit"), "--outputFormats", "XML"]
    subprocess.run(pit, cwd=module, stdout=sys.stderr, check=True)


def judge(work: Path, lines: list[str]) -> None:
    killers: dict[str, list[str]] = defaultdict(list)
    mutated = set()
    for mutant in ElementTree.parse(work / "pit/mutations.xml").iter("mutation"):
        line = f"{mutant.findtext('mutatedClass')}:{mutant.findtext('lineNumber')}"
        if line in lines and mutant.get("status") not in ("NO_COVERAGE", "NON_VIABLE", "RUN_ERROR"):
            mutated.add(line)
            if mutant.get("status") != "SURVIVED":
                killers[line].append(f"{mutant.findtext('description')} ({mutant.findtext('killingTest')})")
    verdicts = {line: "wrong" if line in killers else "right" if line in mutated else "no mutant" for line in lines}
    rows = ((line, verdict, "; ".join(killers.get(line, []))) for line, verdict in verdicts.items())
    write_tsv(work / "lines.tsv", ["line", "verdict", "killed"], rows)
    print(f"{len(lines)} lines are listed, {len(mutated)} have mutants, and on {len(killers)} a mutant is killed.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=absolute, help="a folder for PIT and the results")
    parser.add_argument("module", type=absolute, help="a module whose tests have been recorded")
    parser.add_argument("--difa", type=program, default="difa-profile", help="the binary (default: on the path)")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    lines = listed_lines(options.module, options.difa)
    mutate(options.module, options.work, lines)
    judge(options.work, lines)


if __name__ == "__main__":
    main()
