#!/usr/bin/env python3
"""Writes fixtures/scipy/suites.json: small suites with SciPy's distances and clusters. Needs NumPy and SciPy."""

import json
from pathlib import Path
from typing import Literal

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

METRICS = ("proportional", "proportional-binary", "euclidean", "manhattan", "jaccard")
LINKAGES: tuple[Literal["average", "single", "complete", "ward"], ...] = ("average", "single", "complete", "ward")
CLUSTER_COUNTS = (2, 5, 11)


def distances(counts: NDArray[np.int64], metric: str) -> NDArray[np.float64]:
    """The metrics as docs/selecting.md defines them, for counts whose equal columns are already merged."""
    if metric == "jaccard":
        return np.asarray(pdist(counts > 0, "jaccard"))
    if metric == "manhattan":
        return np.asarray(pdist(counts, "cityblock"))
    if metric == "euclidean":
        return np.asarray(pdist(counts))
    scaled = (counts - counts.min(axis=0)) / np.maximum(np.ptp(counts, axis=0), 1)
    return np.asarray(pdist(np.hstack([scaled, counts > 0]) if metric == "proportional-binary" else scaled))


def clusters(condensed: NDArray[np.float64], rng: np.random.Generator) -> dict[str, list[list[int]]]:
    """By linkage: each test's cluster at each count, numbered by first appearance.

    A cut that changes when the tests are shuffled rests on a tie, has no one right answer, and is left out.
    """
    square = squareform(condensed)
    orders = [rng.permutation(len(square)) for _ in range(20)]
    by_linkage: dict[str, list[list[int]]] = {}
    for method in LINKAGES:
        trees = [linkage(squareform(square[np.ix_(order, order)]), method) for order in orders]
        by_linkage[method] = []
        for count in CLUSTER_COUNTS:
            cuts = set()
            for order, tree in zip(orders, trees, strict=True):
                numbers: dict[int, int] = {}
                labels = fcluster(tree, count, "maxclust")[np.argsort(order)]
                cuts.add(tuple(numbers.setdefault(label, len(numbers)) for label in labels))
            if len(cuts) == 1:
                by_linkage[method].append(list(cuts.pop()))
    return by_linkage


def suites(rng: np.random.Generator) -> dict[str, NDArray[np.int64]]:
    # Rare and common features, a constant one, a copied test and an empty-handed one.
    mixed = rng.integers(1, 40, (37, 300)) * (rng.random((37, 300)) < rng.random(300) ** 2)
    mixed[20] = mixed[3]
    mixed[9] = 0
    mixed[:, 0] = 7
    # Counts whose squares do not fit a float, and which differ by little.
    huge = (10**10 + rng.integers(0, 50, (19, 60))) * (rng.random((19, 60)) < rng.random(60))
    huge[5] = huge[4] + (huge[4] > 0)
    return {"mixed": mixed, "huge counts": huge}


def main() -> None:
    rng = np.random.default_rng(1)
    cases = []
    for name, generated in suites(rng).items():
        counts = np.unique(generated[:, generated.any(axis=0)], axis=1)
        metrics = {}
        for metric in METRICS:
            condensed = distances(counts, metric)
            rounded = [float(f"{distance:.12g}") for distance in condensed]
            metrics[metric] = {"distances": rounded, "clusters": clusters(condensed, rng)}
        cases.append({"name": name, "scipy": scipy.__version__, "counts": counts.tolist(), "metrics": metrics})
    path = Path(__file__).resolve().parent.parent / "fixtures" / "scipy" / "suites.json"
    path.write_text(json.dumps(cases, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
