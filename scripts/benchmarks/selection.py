#!/usr/bin/env python3
"""Times `select --by coverage` on generated suites of 10,000 and 100,000 tests with 2,000 features each.

The program behind them has 5,000 methods of 40 branches. A test runs 100 methods, popular ones more often, and takes
one of 16 paths of 20 branches through each. The large suite needs about 3 GB of disk, and 4 GiB of memory to import.
"""

import argparse
import itertools
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

METHODS, BRANCHES, PATHS, PATH_LENGTH, METHODS_A_TEST = 5000, 40, 16, 20, 100


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gibibytes: float
    output_lines: int


def write_suite(path: Path, tests: int) -> None:
    """Writes a line of feature numbers for each test."""
    rng = random.Random(0)
    paths = [
        [" ".join(map(str, rng.sample(range(first, first + BRANCHES), PATH_LENGTH))) for _ in range(PATHS)]
        for first in range(0, METHODS * BRANCHES, BRANCHES)
    ]
    popularity = list(itertools.accumulate(1 / rank for rank in range(1, METHODS + 1)))
    with path.open("w") as out:
        for _ in range(tests):
            methods: set[int] = set()
            while len(methods) < METHODS_A_TEST:
                methods.update(rng.choices(range(METHODS), cum_weights=popularity, k=METHODS_A_TEST - len(methods)))
            print(*(rng.choice(paths[method]) for method in sorted(methods)), file=out)


def measure(*command: str | Path) -> Cost:
    with tempfile.TemporaryFile() as output:
        start = time.monotonic()
        process = subprocess.Popen(command, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
        if status != 0:
            sys.exit(f"failed: {' '.join(map(str, command))}")
        output.seek(0)
        return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20, sum(1 for _ in output))


def benchmark(binary: str, folder: Path, tests: int) -> Cost:
    store, suite = folder / f"store-{tests}", folder / f"suite-{tests}.txt"
    if not suite.exists() or not store.exists():
        write_suite(suite, tests)
        measure(binary, "import", suite, "--store", store)
    return measure(binary, "select", "--by", "coverage", "--store", store)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default="difa-profile", help="a release build (default: the one on PATH)")
    parser.add_argument("--folder", type=Path, help="keep the suites here and reuse them (default: a temporary one)")
    parser.add_argument("--tests", type=int, nargs="+", default=[10_000, 100_000], help="the sizes of the suites")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.folder or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        costs = [benchmark(arguments.binary, folder, tests) for tests in arguments.tests]
    print("tests\tselected\tseconds\tcpu_seconds\tpeak_gib\ttime_ratio\tcpu_ratio")
    for tests, cost in zip(arguments.tests, costs, strict=True):
        print(
            f"{tests}\t{cost.output_lines}\t{cost.seconds:.1f}\t{cost.cpu_seconds:.1f}\t{cost.gibibytes:.2f}"
            f"\t{cost.seconds / costs[0].seconds:.1f}\t{cost.cpu_seconds / costs[0].cpu_seconds:.1f}"
        )


if __name__ == "__main__":
    main()
