#!/usr/bin/env python3
"""Times the gate beside plain Java and JaCoCo, on two suites that JUnit's console launcher runs.

One has very many tiny tests, and the other a few that keep Xerces busy. A time is that of the whole command, and each
figure is the median of the rounds.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from overhead import document

sys.path.append(str(Path(__file__).resolve().parent.parent / "studies"))
from study import absolute, fetch_jar

TESTS_IN_CLASS = 20


def write_tiny(sources: Path, tests: int) -> None:
    for number in range(tests // TESTS_IN_CLASS):
        (sources / f"Rule{number}.java").write_text(
            f"package suite; class Rule{number} {{ static int apply(int n) {{ return n % 2 == 0 ? n / 2 : 3 * n; }} }}"
        )
        methods = "".join(
            f"@org.junit.jupiter.api.Test void case{n}() {{ assert Rule{number}.apply({n}) >= 0; }}\n"
            for n in range(TESTS_IN_CLASS)
        )
        (sources / f"Rule{number}Test.java").write_text(f"package suite; class Rule{number}Test {{\n{methods}}}")


def write_xerces(sources: Path) -> None:
    (sources.parent / "large.xml").write_text(document(3_000_000))
    (sources / "ParseTest.java").write_text(
        "package suite; class ParseTest { @org.junit.jupiter.api.RepeatedTest(60) void parses() throws Exception {"
        ' new org.apache.xerces.parsers.SAXParser().parse("large.xml"); } }'
    )


def cpu_seconds(command: list[str], folder: Path) -> float:
    with (folder / "log").open("wb") as log:
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder, stdout=log, stderr=log).pid, 0)
    if status:
        sys.exit(f"error: a command failed: see {folder / 'log'}")
    return usage.ru_utime + usage.ru_stime


def benchmark(folder: Path, jars: list[Path], include: str, options: argparse.Namespace) -> None:
    class_path = os.pathsep.join(map(str, ["classes", *jars]))
    sources = [str(file.relative_to(folder)) for file in (folder / "src").iterdir()]
    subprocess.run(["javac", "-proc:none", "-cp", class_path, "-d", "classes", *sources], cwd=folder, check=True)
    launch = ["-ea", "-cp", class_path, "org.junit.platform.console.ConsoleLauncher", "execute"]
    launch += ["--scan-classpath", "classes", "--details", "none"]
    jacoco = fetch_jar("org.jacoco:org.jacoco.agent:0.8.13:jar:runtime", options.work)
    gate = [options.difa, "run", "--affected", "--store", "store", "--include", include, "--", "java", *launch]
    ways = {
        "plain": ["java", *launch],
        "JaCoCo": ["java", f"-javaagent:{jacoco}=append=false,includes={include}", *launch],
        "first run": gate,
        "nothing changed": gate,
    }
    samples: dict[str, list[float]] = {way: [] for way in ways}
    for _ in range(options.rounds):
        shutil.rmtree(folder / "store", ignore_errors=True)
        for way, command in ways.items():
            samples[way].append(cpu_seconds(command, folder))
    median = {way: statistics.median(seconds) for way, seconds in samples.items()}
    for way, seconds in median.items():
        ratios = f"{seconds / median['plain']:.2f} x plain\t{seconds / median['JaCoCo']:.2f} x JaCoCo"
        print(f"{folder.name}\t{way}\t{seconds:.1f} CPU s\t{ratios}")
    sizes = [file.stat().st_size for file in (folder / "store").rglob("*") if file.is_file()]
    print(f"{folder.name}\tstore\t{len(sizes)} files\t{sum(sizes) / 2**20:.1f} MiB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=absolute)
    parser.add_argument("--difa", default="difa-profile")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--tests", type=int, default=20_000, help="how many tiny ones")
    parser.add_argument("--only", choices=["tiny", "xerces"])
    options = parser.parse_args()
    for suite in [options.only] if options.only else ["tiny", "xerces"]:
        folder = options.work / suite
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "src").mkdir(parents=True)
        jars = [fetch_jar("org.junit.platform:junit-platform-console-standalone:1.11.4", options.work)]
        if suite == "tiny":
            write_tiny(folder / "src", options.tests)
            benchmark(folder, jars, "suite.*", options)
        else:
            write_xerces(folder / "src")
            jars.append(fetch_jar("xerces:xercesImpl:2.12.2", options.work))
            benchmark(folder, jars, "org.apache.xerces.*", options)


if __name__ == "__main__":
    main()
