#!/usr/bin/env python3
"""Evaluates every technique on the SIR matrices of grep, sed and gzip, and prints the % of faults revealed.

The faults are by the Software-artifact Infrastructure Repository (SIR). The matrices are data from the GitHub
repository ICSE19-FAST-R/FAST-R at 035e7768 (GPL-3.0), under input/. SUBJECTS/sir.tar.xz holds two files in each
sir/PROGRAM:

    branch.txt  on line N, the numbers of the branches that test N covers. For grep it is grep_v3/grep-branch.txt.
    faults.tsv  a header; then on each line a fault, a tab, and the numbers of the tests that reveal it, with spaces
                between. For grep it is made from grep_v3/fault_matrix_key_tc.pickle.
"""

import argparse
import json
import subprocess
import tarfile
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

PROGRAMS = ("grep_v3", "sed_v6", "gzip_v1")
BUDGETS = ("1%", "2.5%", "5%", "10%", "25%", "30%")


def read_member(archive: tarfile.TarFile, name: str) -> str:
    member = archive.extractfile(name)
    if member is None:
        raise SystemExit(f"{name} is not a file in the archive")
    return member.read().decode()


def import_program(binary: str, archive: tarfile.TarFile, program: str, folder: Path) -> tuple[Path, Path]:
    """Returns the store, and the table of defects."""
    store, branches, defects = folder / "store", folder / "branch.txt", folder / "defects.tsv"
    if not store.exists():
        folder.mkdir(parents=True, exist_ok=True)
        branches.write_text(read_member(archive, f"sir/{program}/branch.txt"))
        faults = [line.split() for line in read_member(archive, f"sir/{program}/faults.tsv").splitlines()[1:]]
        rows = (f"{test}\t{fault}\n" for fault, *tests in faults for test in tests)
        defects.write_text("test\tdefect\n" + "".join(rows))
        subprocess.run([binary, "--store", store, "import", branches], check=True)
    return store, defects


def evaluate(binary: str, archive: tarfile.TarFile, program: str) -> dict[tuple[str, str], float]:
    """The percentage of faults revealed, by technique and budget."""
    with tempfile.TemporaryDirectory() as folder:
        store, defects = import_program(binary, archive, program, Path(folder))
        output = subprocess.check_output(
            [binary, "--store", store, "evaluate", "--defects", defects, "--format", "json"]
        )
    return {(row["technique"], row["budget"]): row["defects"] for row in json.loads(output) if row["budget"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("subjects", type=Path, help="the folder that holds sir.tar.xz")
    parser.add_argument("--binary", default="difa-profile")
    arguments = parser.parse_args()
    revealed: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with tarfile.open(arguments.subjects / "sir.tar.xz") as archive:
        for program in PROGRAMS:
            for (technique, budget), percent in evaluate(arguments.binary, archive, program).items():
                revealed[technique][budget].append(percent)
    print("| Technique |", " | ".join(BUDGETS), "|")
    print("|---" * (1 + len(BUDGETS)) + "|")
    for technique, by_budget in revealed.items():
        print(f"| {technique} |", " | ".join(f"{mean(by_budget[budget]):.1f}" for budget in BUDGETS), "|")


if __name__ == "__main__":
    main()
