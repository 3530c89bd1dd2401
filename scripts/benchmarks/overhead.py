#!/usr/bin/env python3
"""Times plain Java, JaCoCo and difa-profile on four workloads, interleaved, and prints the ratios.

A difa-profile time is that of the JVM with the arguments that `difa-profile agent` prints, from its start until it has
exited with the profile saved. Each figure is the median of the rounds, and memory is the process's peak, heap included.

With --floors it times the two halves apart, once each: the probes with their events thrown away, and the collector on a
log of the same run. A log holds only the first few repeats of a warm workload. An event is a word of four bytes.
"""

import argparse
import os
import random
import shlex
import shutil
import statistics
import struct
import subprocess
import sys
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "studies"))
from study import absolute, fetch_jar

PROFILES = ["mc,mcp,bb,bbe", "basic", "basic,values", "full"]
ECJ_LINES = 40_000
LOGGED_REPEATS = 5
# As in crates/record/trace/src/log.rs.
LOG_HEADER_BYTES = 12
RECORD_HEAD = struct.Struct("<IIQ")


@dataclass(frozen=True)
class Workload:
    name: str
    arguments: list[str]
    include: str
    rounds: int
    repeats: int | None = None
    """The driver's last argument."""

    def command(self, agent: list[str], repeats: int | None = None) -> list[str]:
        return ["java", *agent, *self.arguments, *([str(repeats or self.repeats)] if self.repeats else [])]


def document(size: int) -> str:
    """A catalogue with attributes, namespaces, entities, comments and mixed content."""
    chooser = random.Random(0)
    words = ["alpha", "beta", "gamma", "delta", "&amp;", "epsilon", "zeta", "&#233;ta", "theta", "iota", "kappa"]
    parts, length = ['<?xml version="1.0" encoding="UTF-8"?>\n<catalogue xmlns:p="urn:prices">\n'], 0
    while length < size:
        title, text = (" ".join(chooser.choices(words, k=count)) for count in (3, 20))
        parts.append(
            f'  <item id="i{len(parts)}" kind="book">\n    <title>{title}</title><!-- checked -->\n'
            f'    <p:price currency="EUR">{chooser.randrange(1000)}</p:price>\n'
            f"    <text>{text} <em>{title}</em></text>\n  </item>\n"
        )
        length += len(parts[-1])
    return "".join(parts) + "</catalogue>\n"


def table(size: int) -> str:
    """Rows with numbers, plain words, and quoted cells that hold commas and quotes."""
    chooser = random.Random(0)
    words = ["alpha", "beta,", "gamma", '""delta""', "epsilon", "zeta", "theta", "iota", "kappa"]
    rows: list[str] = []
    length = 0
    while length < size:
        text = " ".join(chooser.choices(words, k=8))
        rows.append(f'{len(rows)},item{chooser.randrange(1000)},{chooser.random():.4f},"{text}",,EUR\r\n')
        length += len(rows[-1])
    return "".join(rows)


def compiled_driver(name: str, library: str, work: Path) -> list[str]:
    """Returns the JVM's arguments for it."""
    jar, source = fetch_jar(library, work), Path(__file__).with_name(f"{name}.java")
    subprocess.run(["javac", "-Xlint:all,-path", "-Werror", "-cp", jar, "-d", work / "classes", source], check=True)
    return ["-cp", f"{work / 'classes'}{os.pathsep}{jar}", name]


def workloads(work: Path) -> list[Workload]:
    parse = compiled_driver("ParseRepeatedly", "xerces:xercesImpl:2.12.2", work)
    read_csv = compiled_driver("ReadCsvRepeatedly", "org.apache.commons:commons-csv:1.10.0", work)
    (work / "small.xml").write_text(document(7_000))
    (work / "large.xml").write_text(document(3_000_000))
    (work / "large.csv").write_text(table(3_000_000))

    ecj = fetch_jar("org.eclipse.jdt:ecj:3.36.0", work)
    with zipfile.ZipFile(fetch_jar("org.apache.commons:commons-lang3:3.12.0:jar:sources", work)) as sources:
        sources.extractall(work / "sources")
    files, lines = [], 0
    for file in sorted((work / "sources").rglob("*.java")):
        if lines < ECJ_LINES:
            files.append(str(file))
            lines += file.read_bytes().count(b"\n")
    compile_them = ["-jar", str(ecj), "-17", "-nowarn", "-proc:none", "-encoding", "ISO-8859-1", "-d", "none"]
    compile_them += ["-sourcepath", str(work / "sources"), *files]
    return [
        Workload("xerces-small", [*parse, str(work / "small.xml"), "1"], "org.apache.xerces.*", 15),
        Workload("ecj", compile_them, "org.eclipse.*", 3),
        Workload("xerces-warm", [*parse, str(work / "large.xml")], "org.apache.xerces.*", 3, 60),
        Workload("csv-warm", [*read_csv, str(work / "large.csv")], "org.apache.commons.csv.*", 3, 30),
    ]


def timed(command: list[str]) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak MiB."""
    start = time.monotonic()
    with subprocess.Popen(command) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"error: {shlex.join(command[:8])} ... exited with {process.returncode}")
    return time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def agent_arguments(options: argparse.Namespace, workload: Workload, profile: str, *more: str) -> list[str]:
    collect = ["--store", options.work / "store", "--profile", profile, "--include", workload.include, *more]
    return shlex.split(subprocess.check_output([options.difa, "agent", *collect], text=True))


def benchmark(workload: Workload, options: argparse.Namespace, jacoco: Path) -> None:
    store, coverage = options.work / "store", options.work / "jacoco.exec"
    agents = {
        "plain": [],
        "JaCoCo": [f"-javaagent:{jacoco}=destfile={coverage},append=false,includes={workload.include}"],
    }
    for profile in PROFILES:
        agents[profile] = agent_arguments(options, workload, profile)
    samples: dict[str, list[tuple[float, float, float]]] = {name: [] for name in agents}
    for _ in range(options.rounds or workload.rounds):
        for name, agent in agents.items():
            shutil.rmtree(store, ignore_errors=True)
            samples[name].append(timed(workload.command(agent)))
            if name in PROFILES:
                listed = subprocess.check_output([options.difa, "list", "--store", store, "--format", "tsv"], text=True)
                if not listed.endswith("\tok\n"):
                    sys.exit(f"error: {workload.name} left no whole profile under {name}")
    medians = {
        name: [statistics.median(column) for column in zip(*rows, strict=True)] for name, rows in samples.items()
    }
    for name, (wall, cpu, mib) in medians.items():
        ratios = [wall / medians["plain"][0], wall / medians["JaCoCo"][0], cpu / medians["plain"][1]]
        print(
            workload.name,
            name,
            f"{wall:.2f}",
            *(f"{ratio:.2f}" for ratio in ratios),
            f"{mib:.0f}",
            sep="\t",
            flush=True,
        )


def logged_events(log: Path) -> int:
    """Counts each record's plain bytes as events of four, which is nearly all that they are."""
    plain_bytes = 0
    with log.open("rb") as records:
        records.seek(LOG_HEADER_BYTES)
        while head := records.read(RECORD_HEAD.size):
            stored_length, plain_length, _ = RECORD_HEAD.unpack(head)
            plain_bytes += plain_length
            records.seek(stored_length, os.SEEK_CUR)
    return plain_bytes // 4


def floors(workload: Workload, options: argparse.Namespace) -> None:
    store, logs = options.work / "store", options.work / "logs"
    plain = timed(workload.command([]))[0]
    for profile in PROFILES:
        shutil.rmtree(logs, ignore_errors=True)
        agent = agent_arguments(options, workload, profile)
        discarding = [f"{word},discard=true" if word.startswith("-javaagent") else word for word in agent]
        probes = timed(workload.command(discarding))[0]
        logging = agent_arguments(options, workload, profile, "--log", str(logs), "--log-only")
        timed(workload.command(logging, LOGGED_REPEATS))
        events = sum(logged_events(log) for log in logs.iterdir())
        collector = timed([options.difa, "replay", str(logs), "--store", str(store)])[0]
        figures = [probes / plain, events / 1e6, collector * 1e9 / events]
        print(workload.name, profile, *(f"{figure:.1f}" for figure in figures), sep="\t", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=absolute, help="a folder for the programs and their inputs")
    parser.add_argument("--difa", default="difa-profile", help="the binary (default: difa-profile on the path)")
    parser.add_argument("--only", choices=["xerces-small", "ecj", "xerces-warm", "csv-warm"], help="run one workload")
    parser.add_argument("--rounds", type=int, metavar="N", help="default: 15 for the short workload, else 3")
    parser.add_argument("--floors", action="store_true", help="time the probes alone and the collector alone")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    chosen = [workload for workload in workloads(options.work) if options.only in (None, workload.name)]
    if options.floors:
        print("workload", "profile", "probes/plain", "million events logged", "ns/event", sep="\t")
        for workload in chosen:
            floors(workload, options)
        return
    jacoco = fetch_jar("org.jacoco:org.jacoco.agent:0.8.16:jar:runtime", options.work)
    print("workload", "agent", "seconds", "wall/plain", "wall/JaCoCo", "CPU/plain", "peak MiB", sep="\t")
    for workload in chosen:
        benchmark(workload, options, jacoco)


if __name__ == "__main__":
    main()
