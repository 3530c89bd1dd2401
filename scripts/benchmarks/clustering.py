#!/usr/bin/env python3
"""Times `difa-profile clusters` against SciPy's pdist plus linkage on one generated suite, and compares the clusters.

Our time includes starting, reading the store and merging features; SciPy's starts with its matrix in memory.
Needs NumPy and SciPy.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage

sys.path.append(str(Path(__file__).resolve().parent.parent))
from scipy_fixtures import METRICS, distances


def generate(tests: int, features: int) -> NDArray[np.int64]:
    """Families of tests, each with its own chance of running each feature."""
    rng = np.random.default_rng(0)
    chances = rng.random((50, features)) ** 3
    is_run = rng.random((tests, features)) < chances[rng.integers(0, len(chances), tests)]
    counts = rng.geometric(0.1, (tests, features)) * is_run
    # In row order, without which pdist is several times slower.
    return np.ascontiguousarray(np.unique(counts[:, counts.any(axis=0)], axis=1))


def clocks() -> NDArray[np.float64]:
    """Wall seconds, and CPU seconds of this process and its finished children."""
    return np.array([time.perf_counter(), sum(os.times()[:4])])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default="difa-profile", help="a release build")
    parser.add_argument("--tests", type=int, default=20_000)
    parser.add_argument("--features", type=int, default=1_000)
    parser.add_argument("--metric", choices=METRICS, default="proportional-binary")
    arguments = parser.parse_args()
    counts = generate(arguments.tests, arguments.features)
    cluster_count = max(1, arguments.tests // 10)

    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "suite.tsv"
        with table.open("w") as rows:
            rows.write("test\tfeature\tcount\n")
            for test, row in enumerate(counts):
                rows.writelines(f"{test}\t{feature}\t{row[feature]}\n" for feature in np.flatnonzero(row))
        difa = [arguments.binary, "--store", str(Path(folder) / "store")]
        subprocess.run([*difa, "import", str(table)], check=True)
        options = ["--count", str(cluster_count), "--metric", arguments.metric, "--format", "tsv"]
        start = clocks()
        output = subprocess.check_output([*difa, "clusters", *options], text=True)
        ours = clocks() - start

    start = clocks()
    tree = linkage(distances(counts, arguments.metric), "average")
    theirs = clocks() - start

    labels = fcluster(tree, cluster_count, "maxclust")
    matches = {(cluster, labels[int(test)]) for test, cluster in map(str.split, output.splitlines()[1:])}
    are_equal = len(matches) == len(set(labels)) == len({cluster for cluster, _ in matches})
    print(f"{len(counts)} tests, {counts.shape[1]} features, {arguments.metric}")
    print(f"difa-profile  {ours[0]:7.1f} s wall  {ours[1]:7.1f} s CPU")
    print(f"SciPy         {theirs[0]:7.1f} s wall  {theirs[1]:7.1f} s CPU")
    print("The clusters are equal." if are_equal else "The clusters differ.")
    return 0 if are_equal and ours[0] < theirs[0] else 1


if __name__ == "__main__":
    sys.exit(main())
