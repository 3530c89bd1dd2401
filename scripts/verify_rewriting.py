#!/usr/bin/env python3
"""Rewrites a JDK's modules and the libraries of real-classes/pom.xml, and has HotSpot verify every class.

The rewritten modules replace the JDK's own, so the JVM that verifies them also runs on them. Fails if a class that
links as it was does not link with probes, or if a class changes when it is written without an edit.
"""

import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "scripts" / "real-classes"
DETAILS = ("Calls", "Branches", "Accesses", "Flows")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=ROOT).stdout


def idle_probes() -> str:
    """The source of a DifaProbe with the real one's public members, which does nothing."""
    real = (ROOT / "agent-java/src/java/lang/DifaProbe.java").read_text()
    bodies = {"void": "{}", "DifaProbe": "{ return ONLY; }", "int": "{ return 0; }"}
    methods = re.findall(r"^    (public (?:static )?(\w+) \w+\(.*\)) \{$", real, re.MULTILINE)
    members = [f"{head} {bodies[result]}" for head, result in methods]
    members += re.findall(r"^    public [^(]*;$", real, re.MULTILINE)
    members.append("private static final DifaProbe ONLY = new DifaProbe();")
    return "package java.lang; public final class DifaProbe {" + "\n".join(members) + "}"


def prepare(jdk: Path, work: Path) -> None:
    """Fills work/original, and compiles the helpers."""
    pom, libraries, modules = SOURCES / "pom.xml", work / "original/libraries", work / "original/modules"
    if not libraries.exists():
        output_of("mvn", "-q", "-B", "-f", pom, "dependency:copy-dependencies", f"-DoutputDirectory={libraries}")
    output_of(jdk / "bin/javac", "-Xlint:all", "-Werror", "-d", work / "helpers", *SOURCES.glob("*.java"))
    if not modules.exists():
        modules.mkdir()
        output_of(jdk / "bin/java", "-cp", work / "helpers", "ExportModules", modules)
    probes = work / "probes"
    source = probes / "java/lang/DifaProbe.java"
    source.parent.mkdir(parents=True, exist_ok=True)
    source.write_text(idle_probes())
    output_of(jdk / "bin/javac", "--patch-module", f"java.base={probes}", source)


def rewrite(rewriter: Path, work: Path, detail: str) -> None:
    classes = methods = 0
    for jar in sorted((work / "original").glob("*/*.jar")):
        rewritten = work / "rewritten" / jar.parent.name / jar.name
        rewritten.parent.mkdir(parents=True, exist_ok=True)
        *untraced, total = output_of(rewriter, detail, jar, rewritten).splitlines()
        for line in untraced:
            print(f"{detail}\t{line}")
        _, jar_classes, jar_methods = total.split("\t")
        classes, methods = classes + int(jar_classes), methods + int(jar_methods)
    print(f"{detail}\t{classes} classes round-trip and are rewritten, with {methods} methods traced", flush=True)


def link(jdk: Path, work: Path, version: str) -> dict[str, str]:
    """`ok` or the error, by class."""
    modules, libraries = (sorted((work / version / kind).glob("*.jar")) for kind in ("modules", "libraries"))
    patches = [f"--patch-module={jar.stem}={jar}{os.pathsep}{work / 'probes'}" for jar in modules if is_base(jar)]
    patches += [f"--patch-module={jar.stem}={jar}" for jar in modules if not is_base(jar)]
    options = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+BytecodeVerificationLocal", "-Xshare:off", "-XX:+UseSerialGC"]
    options += ["-XX:TieredStopAtLevel=1", "--add-modules=" + ",".join(jar.stem for jar in modules)]
    class_path = os.pathsep.join(map(str, [work / "helpers", *libraries]))
    lines = output_of(jdk / "bin/java", *options, *patches, "-cp", class_path, "LinkAll", *modules, *libraries)
    return dict(line.split("\t", 1) for line in lines.splitlines())


def is_base(jar: Path) -> bool:
    return jar.stem == "java.base"


def verify(jdk: Path, work: Path, details: list[str]) -> int:
    """Returns the number of new failures."""
    prepare(jdk, work)
    output_of("cargo", "build", "--quiet", "--package", "difa-instrument", "--example", "rewrite")
    rewriter = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug/examples/rewrite"
    before = link(jdk, work, "original")
    failures = 0
    for detail in details:
        rewrite(rewriter, work, detail)
        after = link(jdk, work, "rewritten")
        broken = {name: error for name, error in after.items() if error != "ok" and before[name] == "ok"}
        for name, error in broken.items():
            print(f"{detail}\tFAILED\t{name}\t{error}")
        verified = sum(result == "ok" for result in after.values())
        unlinked = len(after) - verified - len(broken)
        print(f"{detail}\t{verified} classes verify, {len(broken)} fail, {unlinked} do not link without probes either")
        failures += len(broken)
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jdk", type=Path, default=os.environ.get("JAVA25_HOME"), help="default: $JAVA25_HOME")
    parser.add_argument("--details", nargs="+", choices=DETAILS, default=["Flows", "Branches"])
    parser.add_argument("--work", type=Path, help="keep the jars in this folder, and use them again")
    arguments = parser.parse_args()
    if arguments.jdk is None:
        parser.error("name a JDK with --jdk or JAVA25_HOME")
    with tempfile.TemporaryDirectory() as scratch:
        failures = verify(arguments.jdk, (arguments.work or Path(scratch)).resolve(), arguments.details)
    raise SystemExit(1 if failures else 0)


if __name__ == "__main__":
    main()
