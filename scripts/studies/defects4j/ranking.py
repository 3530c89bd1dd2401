"""Fits the weights by which `affected` orders tests, and plays that order as it does."""

import json
import subprocess
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from bugs import Bug, Recording
from fitting import Numbers, softmax_loss

FLOOR = 0.01
DECAY = 0.5
MOST_WEIGHED_PICKS = 100
PENALTY = 2.0


@dataclass(frozen=True)
class Candidates:
    """The due tests of one bug."""

    tests: list[str]
    facts: Numbers
    traits: list[csr_array]
    """By kind: which test has which."""
    reveals: Numbers

    def signals(self, worths: list[Numbers]) -> Numbers:
        sums = [traits @ worth for traits, worth in zip(self.traits, worths, strict=True)]
        return np.column_stack([np.log(FLOOR + np.array(sums)).T, self.facts])

    def first_worths(self) -> list[Numbers]:
        return [1 / traits.sum(axis=0) for traits in self.traits]

    def order(self, weights: Numbers) -> list[str]:
        """Up to the first revealing test."""
        worths, order = self.first_worths(), []
        bias = np.random.default_rng(0).random(len(self.tests)) * 1e-7
        for pick in range(len(self.tests)):
            if pick <= MOST_WEIGHED_PICKS:
                scores = self.signals(worths) @ weights
            best = int(np.argmax(scores + bias))
            order.append(self.tests[best])
            if self.reveals[best]:
                break
            bias[best] = -np.inf
            for traits, worth in zip(self.traits, worths, strict=True):
                worth[traits.indices[traits.indptr[best] : traits.indptr[best + 1]]] *= DECAY
        return order


def read_candidates(program: str, bug: Bug, recording: Recording) -> Candidates:
    command = [program, str(recording.store), str(bug.faulty.classes), str(bug.faulty.test_classes)]
    lines = subprocess.check_output(command, cwd=bug.faulty.folder, text=True).splitlines()
    rows = [row for row in (line.split("\t") for line in lines) if row[0] in recording.passing]
    traits = [incidence(of_kind) for of_kind in zip(*(json.loads(row[2]) for row in rows), strict=True)]
    facts = np.array([json.loads(row[1]) for row in rows])
    reveals = np.array([row[0] in recording.revealing for row in rows])
    return Candidates([row[0] for row in rows], facts, traits, reveals)


def incidence(rows: tuple[list[int], ...]) -> csr_array:
    traits, columns = np.unique(np.array([it for row in rows for it in row], dtype=np.uint64), return_inverse=True)
    starts = np.cumsum([0, *map(len, rows)])
    return csr_array((np.ones(len(columns)), columns, starts), shape=(len(rows), len(traits)))


def fit(bugs: list[Candidates]) -> Numbers:
    """Makes a revealing test likely to be first. A trait's weight is not negative, so that scores only fall."""
    bugs = [bug for bug in bugs if bug.reveals.any()]
    signals = np.concatenate([bug.signals(bug.first_worths()) for bug in bugs])
    reveals = np.concatenate([bug.reveals for bug in bugs])
    prior = np.zeros(signals.shape[1])
    loss = softmax_loss(signals, reveals, [len(bug.tests) for bug in bugs], prior, PENALTY)
    bounds = [(0 if column < len(bugs[0].traits) else None, None) for column in range(signals.shape[1])]
    weights: Numbers = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
    return weights
