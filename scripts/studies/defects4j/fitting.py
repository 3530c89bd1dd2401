"""Fits the weights of `locate`'s signals, so that the softmax of the scores puts most weight on the faulty lines."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from faulty_lines import Line

Numbers = NDArray[np.float64]
PRIOR = {
    "FailingShare": 3.0,
    "Rarity": 0.7,
    "BranchRarity": 0.3,
    "UseRarity": 0.2,
    "DefinitionRarity": 0.1,
    "OnlyFailingPair": 0.1,
    "NewFlow": 0.1,
    "InSlice": 1.0,
    "Nearness": 1.0,
    "Threw": 1.0,
    "OnStack": 0.5,
    "StackNearness": 0.5,
    "OmitsWrite": 1.0,
    "OmitsUse": 0.5,
    "OnlyRelevant": 0.5,
    "RanSinceCheck": 0.5,
    "NewSinceCheck": 0.5,
    "Idle": -1.0,
    "ChangedMethod": 4.0,
    "ChangedLine": 2.0,
}
"""Weights by judgement, towards which the fit is drawn, as 200 bugs are few for 50 signals. Any other signal's is 0."""
PENALTY = 6.0
"""On the squares of the weights' distances from the prior."""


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


def softmax_loss(
    signals: Numbers, is_wanted: Numbers, sizes: list[int], prior: Numbers, penalty: float
) -> Callable[[Numbers], tuple[float, Numbers]]:
    """How little the softmax of each group of rows puts on its wanted ones, with the gradient."""
    group_of = np.repeat(np.arange(len(sizes)), sizes)

    def loss(weights: Numbers) -> tuple[float, Numbers]:
        odds = np.exp(np.clip(signals @ weights, -300, 300))
        of_all, of_wanted = np.bincount(group_of, odds), np.bincount(group_of, odds * is_wanted)
        slopes = odds / of_all[group_of] - odds * is_wanted / of_wanted[group_of]
        shift = weights - prior
        return np.log(of_all / of_wanted).sum() + penalty * shift @ shift, slopes @ signals + 2 * penalty * shift

    return loss


def fit(cases: list[Case], names: list[str], is_used: list[bool]) -> Numbers:
    """The signals that are not used get a weight of 0."""
    cases = [case for case in cases if case.faulty.intersection(case.lines)]
    signals = np.concatenate([case.signals[:, is_used] for case in cases])
    is_faulty = np.array([line in case.faulty for case in cases for line in case.lines])
    prior = np.array([PRIOR.get(name.split("/")[1], 0) for name in names])[is_used]

    loss = softmax_loss(signals, is_faulty, [len(case.lines) for case in cases], prior, PENALTY)
    weights = np.zeros(len(is_used))
    weights[is_used] = minimize(loss, prior, jac=True, method="L-BFGS-B", tol=1e-6).x
    return weights


def held_out_scores(cases: list[Case], names: list[str], is_used: list[bool]) -> list[dict[Line, float]]:
    """Each case's scores, by weights that were fitted without its project."""
    projects = {case.project for case in cases}
    weights = {
        project: fit([case for case in cases if case.project != project], names, is_used) for project in projects
    }
    return [case.scores(weights[case.project]) for case in cases]
