"""Fits the weights of `locate`'s signals, so that the softmax of the scores puts most weight on the faulty lines."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from faulty_lines import Line

Numbers = NDArray[np.float64]
PENALTY = 2.0
"""On the squares of the weights."""


@dataclass(frozen=True)
class Case:
    name: str
    project: str
    lines: list[Line]
    signals: Numbers
    """A row for each of `lines`, and a column for each signal."""
    faulty: set[Line]

    def scores(self, weights: Numbers) -> dict[Line, float]:
        """A line in several methods has its best score."""
        scores = np.round(self.signals @ weights, 6).tolist()
        return dict(sorted(zip(self.lines, scores, strict=True), key=lambda pair: pair[1]))


def fit(cases: list[Case], is_used: list[bool]) -> Numbers:
    """The signals that are not used get a weight of 0."""
    cases = [case for case in cases if case.faulty.intersection(case.lines)]
    signals = np.concatenate([case.signals[:, is_used] for case in cases])
    is_faulty = np.array([line in case.faulty for case in cases for line in case.lines])
    case_of = np.repeat(np.arange(len(cases)), [len(case.lines) for case in cases])

    def loss(weights: Numbers) -> tuple[float, Numbers]:
        odds = np.exp(np.clip(signals @ weights, -300, 300))
        of_all, of_faulty = np.bincount(case_of, odds), np.bincount(case_of, odds * is_faulty)
        slopes = odds / of_all[case_of] - odds * is_faulty / of_faulty[case_of]
        return np.log(of_all / of_faulty).sum() + PENALTY * weights @ weights, slopes @ signals + 2 * PENALTY * weights

    weights = np.zeros(len(is_used))
    weights[is_used] = minimize(loss, weights[is_used], jac=True, method="L-BFGS-B", tol=1e-6).x
    return weights


def held_out_scores(cases: list[Case], is_used: list[bool]) -> list[dict[Line, float]]:
    """Each case's scores, by weights that were fitted without its project."""
    projects = {case.project for case in cases}
    weights = {project: fit([case for case in cases if case.project != project], is_used) for project in projects}
    return [case.scores(weights[case.project]) for case in cases]
