#!/usr/bin/env python3
"""Runs the binary of another system under an emulator, and compares what it records with this system's binary.

    scripts/check_system.py wine difa-profile.exe JDK --maven MAVEN --gradle GRADLE
    scripts/check_system.py qemu difa-profile JDK --root ROOT

JDK is the other system's, of the same version as the one on the path. MAVEN and GRADLE are unpacked distributions, and
ROOT has arm64's libraries. Needs mvn, and for Wine also MinGW.
Every folder that it makes has a space in its name.
"""

import argparse
import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import psutil

sys.path.append(str(Path(__file__).parent / "studies"))
from study import absolute, fetch_jar

ROOT = Path(__file__).resolve().parent.parent
CONSOLE = "org.junit.platform:junit-platform-console-standalone:6.0.1"
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
GRADLE_BUILD = """plugins { id 'java' }
dependencies { testImplementation files('junit.jar') }
test { useJUnitPlatform(); ignoreFailures = true }
"""
# Rust's standard library needs this function, which Wine 8 lacks.
RANDOM_BYTES = """#include <stddef.h>
unsigned char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *bytes, size_t count) { return SystemFunction036(bytes, count); }
"""


@dataclass(frozen=True)
class System:
    command: list[str]
    variables: dict[str, str]
    is_windows: bool = False

    def start(self, folder: Path, line: str) -> "subprocess.Popen[str]":
        """Windows gets backslashes in place of `|`, and `;` in place of `&`."""
        line = line.translate(str.maketrans("|&", "\\;" if self.is_windows else "/:"))
        words = [word.strip('"') for word in shlex.split(line, posix=False)]
        command, environment, pipe = [*self.command, *words], os.environ | self.variables, subprocess.PIPE
        return subprocess.Popen(command, cwd=folder, env=environment, stdout=pipe, stderr=pipe, text=True)

    def run(self, folder: Path, line: str, says: str = "", status: int = 0) -> str:
        process = self.start(folder, line)
        output, errors = process.communicate()
        require(process.returncode == status and says in errors, f"{line}: {process.returncode}\n{output}{errors}")
        return output

    def outcomes(self, folder: Path) -> dict[str, str]:
        return {row["test"]: row["outcome"] for row in json.loads(self.run(folder, "list --format json"))}


@dataclass(frozen=True)
class Checks:
    here: System
    other: System
    work: Path
    junit: Path

    def copy(self, source: str, name: str) -> Path:
        return Path(shutil.copytree(ROOT / source, self.work / f"the {name}"))

    def example(self) -> None:
        folder = self.copy("examples/calculator", "calculator")
        subprocess.run(["javac", "-g", "-d", "classes", "Calculator.java"], cwd=folder, check=True)
        results = []
        for system in (self.here, self.other):
            system.run(folder, "run --fresh --reuse-jvm --each inputs|*.txt -- java -cp classes Calculator {}")
            for reader in (self.here, self.other):
                reader.run(folder, "export --to tsv --profile full --output rows.tsv")
                results.append((sorted((folder / "rows.tsv").read_bytes().split(b"\n")), reader.run(folder, "select")))
        require(all(result == results[0] for result in results), "the profiles or the selections differ")
        self.other.run(folder, "report --output report.html --source .")

    def junit_suite(self) -> None:
        recorded, folder = (self.copy("fixtures/affected/project", name) for name in ("first checkout", "second one"))
        for file in [*folder.rglob("*.txt"), *folder.rglob("*.java")]:
            file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
        launcher = f"-- java {QUICK_START} -ea -jar junit.jar execute -cp classes&resources --scan-classpath classes"
        for checkout in (recorded, folder):
            shutil.copy(self.junit, checkout / "junit.jar")
            compile_sources(checkout)
        self.here.run(recorded, f"run --affected {launcher}", "Ran 20 tests")
        shutil.copytree(recorded / ".difa", folder / ".difa")
        # Another processor under the same operating system is a change.
        is_alike = self.other.is_windows
        if not is_alike:
            self.other.run(folder, f"run --affected {launcher}", "os.arch: 20 tests")
        self.other.run(folder, f"run --affected {launcher}", "Ran 0 tests")
        (folder / "data/rate.txt").write_text("4\n")
        self.other.run(folder, f"run --affected {launcher}", "Ran 1 test ", status=1)
        self.other.run(folder, "locate --source src")
        (folder / "data/rate.txt").write_text("3\n")
        self.other.run(folder, f"run --fresh {launcher}", "Recorded 20 tests")
        require(self.here.outcomes(folder) == self.here.outcomes(recorded), "the tests or their outcomes differ")
        self.here.run(folder, f"run --affected {launcher}", "Ran 0 tests" if is_alike else "os.arch: 20 tests")

    def endings(self) -> None:
        folder = self.copy("fixtures/runner", "endings")
        subprocess.run(["javac", "-d", ".", "Actor.java"], cwd=folder, check=True)
        outcomes = {"ends.": "pass", "CON": "pass", "con": "pass", "a:b?": "pass", "exit3": "fail", "hang": "timeout"}
        (folder / "items").write_text("\n".join(outcomes))
        (folder / "act.bat").write_text("@java Actor %1\r\n")
        (folder / "act").write_text('#!/bin/sh\njava Actor "$1"\n')
        (folder / "act").chmod(0o755)
        self.other.run(folder, "run --each-line items --timeout 30 -- .|act {}")
        require(self.here.outcomes(folder) == outcomes, f"the outcomes are {self.here.outcomes(folder)}")
        require_no_actor(folder)
        self.other.run(folder, "run --test whole -- java Actor exit3", "1 failed", status=3)
        for file in folder.glob("hanging-*"):
            file.unlink()
        running = self.other.start(folder, "run -- .|act hang")
        while not any(folder.glob("hanging-*")):
            require(running.poll() is None, "the actor did not start")
            time.sleep(0.1)
        running.send_signal(signal.SIGINT)
        errors = running.communicate(timeout=60)[1]
        require(running.returncode == 130, f"Ctrl-C gave the status {running.returncode}\n{errors}")
        require_no_actor(folder)

    def build(self, name: str, command: str) -> None:
        folder = self.copy("fixtures/cart", name)
        self.here.run(folder, "run -- mvn -q test")
        expected = self.here.outcomes(folder)
        for made in ("target", ".difa"):
            shutil.rmtree(folder / made)
        shutil.copy(self.junit, folder / "junit.jar")
        (folder / "build.gradle").write_text(GRADLE_BUILD)
        (folder / "settings.gradle").write_text("")
        (folder / "gradlew").write_text("#!/bin/sh\nexit 1\n")
        (folder / "gradlew.bat").write_text("@gradle.bat %*\r\n")
        self.other.run(folder, f"run --affected -- {command}", f"Ran {len(expected)} tests")
        require(self.here.outcomes(folder) == expected, f"the tests are {self.here.outcomes(folder)}")
        # One test of the cart fails, and so is due again.
        self.other.run(folder, f"run --affected -- {command}", "Ran 1 test ")


def require(holds: bool, problem: str) -> None:
    if not holds:
        raise AssertionError(problem)


def require_no_actor(folder: Path) -> None:
    time.sleep(1)
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            require("Actor" not in process.cmdline() or process.cwd() != str(folder), f"{process} is left running")


def compile_sources(folder: Path) -> None:
    javac = ["javac", "-g", "-proc:none", "-cp", "junit.jar", "-d", "classes", *map(str, folder.rglob("*.java"))]
    subprocess.run(javac, cwd=folder, check=True)


def on_windows(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def under_wine(options: argparse.Namespace, work: Path) -> System:
    (work / "bin").mkdir()
    (work / "random.c").write_text(RANDOM_BYTES)
    compile_it = ["x86_64-w64-mingw32-gcc", "-shared", "random.c", "-ladvapi32", "-o", "bin/bcryptprimitives.dll"]
    subprocess.run(compile_it, cwd=work, check=True)
    if options.maven:
        options.maven = Path(shutil.copytree(options.maven, work / "maven"))
        # Wine's cmd does not expand a wildcard in a path that is partly quoted.
        script, (jar,) = options.maven / "bin/mvn.cmd", options.maven.glob("boot/plexus-classworlds-*")
        pattern = b'"%MAVEN_HOME%"\\boot\\plexus-classworlds-*'
        script.write_bytes(script.read_bytes().replace(pattern, on_windows(jar).encode()))
    homes = filter(None, [options.jdk, options.maven, options.gradle, work])
    variables = {
        "WINEDEBUG": "-all",
        "WINEPATH": ";".join(on_windows(home / "bin") for home in homes),
        "JAVA_HOME": on_windows(options.jdk),
        "DIFA_CACHE": on_windows(work / "the cache"),
        "MAVEN_OPTS": QUICK_START,
        # Gradle's native library fails on Wine's pipes.
        "GRADLE_OPTS": "-Dorg.gradle.native=false",
    }
    return System(["wine", str(options.binary)], variables, is_windows=True)


def under_qemu(options: argparse.Namespace, work: Path) -> System:
    """What an emulated program starts is not emulated, so `java` is a script."""
    qemu, java = ["qemu-aarch64", "-L", str(options.root)], work / "java"
    java.write_text(f'#!/bin/sh\nexec {shlex.join([*qemu, str(options.jdk / "bin/java")])} "$@"\n')
    java.chmod(0o755)
    variables = {"PATH": f"{work}:{os.environ['PATH']}", "DIFA_CACHE": str(work / "the cache")}
    return System([*qemu, str(options.binary)], variables)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("emulator", choices=["wine", "qemu"])
    for name in ("binary", "jdk", "--maven", "--gradle", "--root"):
        parser.add_argument(name, type=absolute)
    parser.add_argument("--difa", default="difa-profile", help="this system's binary (default: on the path)")
    parser.add_argument("--only", nargs="+", metavar="CHECK")
    options = parser.parse_args()
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        other = (under_wine if options.emulator == "wine" else under_qemu)(options, work)
        # The same Maven here fetches the plugins that the other needs offline.
        path = {"PATH": f"{options.maven / 'bin'}:{os.environ['PATH']}"} if options.maven else {}
        checks = Checks(System([options.difa], path), other, work, fetch_jar(CONSOLE, work))
        steps: dict[str, Callable[[], None]] = {
            "example": checks.example,
            "junit": checks.junit_suite,
            "endings": checks.endings,
        }
        if options.maven:
            repository = on_windows(Path.home() / ".m2/repository")
            steps["maven"] = lambda: checks.build("maven build", f'mvn -q -o "-Dmaven.repo.local={repository}" test')
        if options.gradle:
            steps["gradle"] = lambda: checks.build("gradle build", ".|gradlew --offline --no-watch-fs test")
        for name in options.only or steps:
            try:
                steps[name]()
                print(f"{name}: ok", flush=True)
            except AssertionError as problem:
                failures += 1
                print(f"{name}: FAILED: {problem}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
