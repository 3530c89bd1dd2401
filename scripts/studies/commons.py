#!/usr/bin/env python3
"""Runs the published tests of an Apache Commons library with and without the agent, and compares the verdicts.

    scripts/studies/commons.py work/cli cli --java /path/to/jdk-25/bin/java
    scripts/studies/commons.py work/cli cli --pit

Needs mvn, to fetch the library. With --pit it goes on to evaluate the techniques, with PIT's mutants as defects.

The library and its tests are the released jars (Apache-2.0), and JUnit's console launcher runs them. The profiles of
tests that throw a VirtualMachineError on purpose are incomplete. Nearly every test kills some mutant and so counts as a
failure, which makes failure pursuit meaningless on the plot.
"""

import argparse
import collections
import json
import os
import shutil
import subprocess
import sys
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from study import absolute, write_tsv

# Each by name, or a library's other dependencies would bring older versions of some.
JUNIT = [f"org.junit.jupiter:junit-jupiter-{part}:5.11.4" for part in ("api", "engine", "params")]
JUNIT += [f"org.junit.platform:junit-platform-{part}:1.11.4" for part in ("commons", "console", "engine", "launcher")]
PIT = ["org.pitest:pitest-command-line:1.19.1", "org.pitest:pitest-junit5-plugin:1.2.2"]
REPORT = "TEST-junit-jupiter.xml"
OPENS = [f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in ("lang", "lang.reflect", "util")]


@dataclass(frozen=True)
class Library:
    coordinates: str
    package: str
    test_dependencies: list[str]
    java_options: list[str]


LIBRARIES = {
    "cli": Library(
        "commons-cli:commons-cli:1.9.0",
        "org.apache.commons.cli",
        ["commons-io:commons-io:2.16.1", "org.mockito:mockito-core:4.11.0"],
        [],
    ),
    "codec": Library(
        "commons-codec:commons-codec:1.17.1",
        "org.apache.commons.codec",
        ["org.apache.commons:commons-lang3:3.14.0", "commons-io:commons-io:2.16.1", "org.hamcrest:hamcrest:2.2"],
        # With less heap than they need, the tests that encode gigabytes skip themselves.
        ["-Xmx1g"],
    ),
    "lang3": Library(
        "org.apache.commons:commons-lang3:3.17.0",
        "org.apache.commons.lang3",
        [
            "org.junit-pioneer:junit-pioneer:1.9.1",
            "org.hamcrest:hamcrest:3.0",
            "org.easymock:easymock:5.4.0",
            "org.apache.commons:commons-text:1.12.0",
            "org.openjdk.jmh:jmh-core:1.37",
            "com.google.code.findbugs:jsr305:3.0.2",
        ],
        # A quarter more than the 800 MB that the suite needs untraced.
        ["-Xmx1000m", *OPENS],
    ),
}


def fetch(artifacts: list[str], folder: Path) -> None:
    """Copies the jars, each `group:artifact:version[:classifier]`, and those that they need, without their versions."""
    tags = ["groupId", "artifactId", "version", "classifier"]
    parts = (zip(tags, artifact.split(":"), strict=False) for artifact in artifacts)
    dependencies = ("".join(f"<{tag}>{text}</{tag}>" for tag, text in part) for part in parts)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "pom.xml").write_text(
        "<project><modelVersion>4.0.0</modelVersion><groupId>study</groupId><artifactId>study</artifactId>"
        f"<version>1</version><dependencies>{''.join(f'<dependency>{each}</dependency>' for each in dependencies)}"
        "</dependencies></project>"
    )
    goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
    command = ["mvn", "-q", "-B", goal, "-DoutputDirectory=.", "-Dmdep.stripVersion"]
    subprocess.run(command, cwd=folder, stdout=sys.stderr, check=True)


def prepare(library: Library, work: Path) -> None:
    """Lays the jars out as Maven would have built them, since some tests read `src/test/resources`."""
    if (work / "target/classes").exists():
        return
    fetch([library.coordinates, f"{library.coordinates}:tests", *library.test_dependencies, *JUNIT], work / "lib")
    artifact = library.coordinates.split(":")[1]
    for suffix, folders in [("-tests", ["target/test-classes", "src/test/resources"]), ("", ["target/classes"])]:
        jar = work / "lib" / f"{artifact}{suffix}.jar"
        with zipfile.ZipFile(jar) as files:
            for folder in folders:
                files.extractall(work / folder)
        jar.unlink()


def class_path(work: Path) -> list[str]:
    return ["target/test-classes", "target/classes", *sorted(f"lib/{jar.name}" for jar in work.glob("lib/*.jar"))]


def run_suite(library: Library, options: argparse.Namespace, name: str, prefix: list[str]) -> dict[str, str]:
    """Returns JUnit's own verdict on each test, by unique id. Its report and output stay in a folder by this name."""
    reports: Path = options.work / name
    shutil.rmtree(reports, ignore_errors=True)
    reports.mkdir()
    java = [options.java, "-XX:+UseSerialGC", *library.java_options, "-cp", os.pathsep.join(class_path(options.work))]
    launcher = ["org.junit.platform.console.ConsoleLauncher", "execute", "--scan-classpath=target/test-classes"]
    launcher += [f"--include-classname={options.classes}", "--details=summary", f"--reports-dir={reports}"]
    # The libraries' own builds leave these out.
    launcher += ["--exclude-classname=.*(PerformanceTest|_jmhTest)"]
    start, cpu_before = time.monotonic(), sum(os.times()[2:4])
    with (reports / "output.txt").open("wb") as output:
        subprocess.run([*prefix, *java, *launcher], cwd=options.work, stdout=output, stderr=output, check=False)
    seconds, cpu_seconds = time.monotonic() - start, sum(os.times()[2:4]) - cpu_before
    if not (reports / REPORT).exists():
        sys.exit(f"error: JUnit did not finish: see {reports / 'output.txt'}")
    verdicts = read_verdicts(reports / REPORT)
    print(f"{name}: {dict(collections.Counter(verdicts.values()))} in {seconds:.0f} s ({cpu_seconds:.0f} s of CPU)")
    return verdicts


def read_verdicts(report: Path) -> dict[str, str]:
    verdicts = {}
    for case in ElementTree.parse(report).iter("testcase"):
        unique_id = case.findtext("system-out", "").split("unique-id: ")[1].splitlines()[0]
        tags = {child.tag for child in case}
        verdicts[unique_id] = "skip" if "skipped" in tags else "fail" if tags & {"failure", "error"} else "pass"
    return verdicts


def compare(library: Library, options: argparse.Namespace, difa: list[str]) -> bool:
    earlier = options.work / "plain" / REPORT
    plain = read_verdicts(earlier) if options.resume and earlier.exists() else run_suite(library, options, "plain", [])
    run = [
        *difa,
        "run",
        "--profile=full",
        "--fresh",
        "--include",
        f"{library.package}.*",
        "--memory",
        options.memory,
        "--",
    ]
    profiled = run_suite(library, options, "profiled", run)
    pairs = ((test, plain.get(test), profiled.get(test)) for test in sorted(plain | profiled))
    differing = [pair for pair in pairs if pair[1] != pair[2]]
    write_tsv(options.work / "differences.tsv", ["test", "plain", "profiled"], differing)
    listed = json.loads(subprocess.check_output([*difa, "list", "--format", "json"]))
    print(f"store: {dict(collections.Counter(row['outcome'] + ', ' + row['state'] for row in listed))}")
    print(f"{len(differing)} verdicts differ: see {options.work / 'differences.tsv'}")
    reported = collections.Counter(verdict for verdict in profiled.values() if verdict != "skip")
    if collections.Counter(row["outcome"] for row in listed) != reported:
        print("The store's outcomes are not those that JUnit reported.")
        return False
    return not differing


def run_pit(work: Path, java: str, classes: list[str], tests: list[str], java_options: list[str], *more: str) -> None:
    """Writes `pit/mutations.xml`. `classes` and `tests` are patterns."""
    fetch([*PIT, *JUNIT], work / "pit-lib")
    pit = [java, "-cp", "pit-lib/*", "org.pitest.mutationtest.commandline.MutationCoverageReport"]
    pit += ["--classPath", ",".join(class_path(work)), "--mutableCodePaths", str(work / "target/classes")]
    # PIT's own commons-lang3 would hide the one under test.
    pit += ["--includeLaunchClasspath=false"]
    pit += ["--targetClasses", ",".join(classes), "--targetTests", ",".join(tests)]
    pit += ["--sourceDirs", "src", "--reportDir", "pit", "--outputFormats", "XML", *more]
    pit += ["--jvmArgs", ",".join(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", *java_options])]
    subprocess.run(pit, cwd=work, stdout=sys.stderr, check=True)


def evaluate_on_mutants(library: Library, options: argparse.Namespace, difa: list[str]) -> None:
    work: Path = options.work
    if not (work / "pit/mutations.xml").exists():
        classes, tests = [f"{library.package}.*"], [f"{library.package}.*Test"]
        run_pit(work, options.java, classes, tests, ["-Xmx256m"], "--fullMutationMatrix", "true")
    evaluate = ["evaluate", "--defects", "pit/mutations.xml", "--plot", "evaluation.svg", "--format", "tsv"]
    (work / "evaluation.tsv").write_bytes(subprocess.check_output([*difa, *evaluate], cwd=work))
    print(f"The techniques are compared in evaluation.tsv and evaluation.svg, in {work}")


def program(name: str) -> str:
    if (found := shutil.which(name)) is None:
        raise argparse.ArgumentTypeError(f"`{name}` was not found")
    return os.path.abspath(found)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=absolute, help="a folder for the library, the store and the results")
    parser.add_argument("library", choices=LIBRARIES)
    parser.add_argument("--difa", type=program, default="difa-profile", help="the binary (default: on the path)")
    parser.add_argument("--java", type=program, default="java", help="the JVM to test on (default: on the path)")
    parser.add_argument("--classes", default=".*Test", metavar="REGEX", help="the test classes to run (default: all)")
    parser.add_argument("--memory", default="4g", metavar="SIZE", help="the collector's limit (default: 4g)")
    parser.add_argument("--resume", action="store_true", help="keep the last verdicts without the agent")
    parser.add_argument("--pit", action="store_true", help="evaluate the techniques on PIT's mutants")
    options = parser.parse_args()
    library, difa = LIBRARIES[options.library], [options.difa, "--store", str(options.work / "store")]
    try:
        prepare(library, options.work)
        is_alike = compare(library, options, difa)
        if options.pit:
            evaluate_on_mutants(library, options, difa)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
    return 0 if is_alike else 1


if __name__ == "__main__":
    sys.exit(main())
