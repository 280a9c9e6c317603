"""Elastic-net paths with glmnet's objective, by Newton's method on the few columns that are in play.

The objective is -log-likelihood / patients + penalty * sum(factor * (l1_ratio * |b| + (1 - l1_ratio) * b² / 2)).
Coordinate descent needs compiled loops to be fast; an exact step on some tens of columns does not.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv
from scipy.special import expit

from prognos_core.data.outcome import Outcome, Survival
from prognos_core.runtime.remarks import remark
from prognos_core.stats.regression.likelihood import NOT_CONVERGED, WIDEST_SCORES
from prognos_core.stats.regression.risk_sets import RiskSets

_MOST_STEPS = 200
_ENTERING_AT_ONCE = 10


class Point(NamedTuple):
    """A log-likelihood at given scores, its gradient in them, and its information about any columns."""

    value: float
    residuals: np.ndarray
    information: Callable[[np.ndarray], np.ndarray]


Loss = Callable[[np.ndarray], Point]


def squared_loss(values: np.ndarray) -> Loss:
    return lambda score: Point(-((values - score) ** 2).sum() / 2, values - score, lambda x: x.T @ x)


def _cox_point(sets: RiskSets, score: np.ndarray) -> Point:
    score = np.maximum(score - score.max(), -WIDEST_SCORES)
    weight = np.exp(score)
    total = sets.at_risk(weight, efron=False)
    expected = weight * sets.accumulated(1 / total, efron=False)

    def information(x: np.ndarray) -> np.ndarray:
        means = sets.at_risk(x * weight[:, None], efron=False) / total[:, None]
        return (x.T * expected) @ x - means.T @ means

    return Point(score @ sets.event - np.log(total).sum(), sets.event - expected, information)


def outcome_loss(target: Outcome) -> Loss:
    """Logistic, or Cox with Breslow's ties as in glmnet."""

    def logistic(score: np.ndarray) -> Point:
        chance = expit(score)
        value = target.event @ score - np.logaddexp(0, score).sum()
        return Point(value, target.event - chance, lambda x: (x.T * (chance * (1 - chance))) @ x)

    if not isinstance(target, Survival):
        return logistic
    if target.demands != {target.kind}:
        return partial(_cox_point, RiskSets(target))
    # Running sums in time order. `RiskSets` would cost more in calls than the sums themselves do.
    order = np.argsort(-target.time, kind="stable")
    times, events = np.unique(target.time[target.event], return_counts=True)
    last = np.searchsorted(-target.time[order], -times, side="right") - 1
    seen = np.searchsorted(times, target.time, side="right")

    def cox(score: np.ndarray) -> Point:
        score = np.maximum(score - score.max(), -WIDEST_SCORES)
        weight = np.exp(score)
        total = weight[order].cumsum()[last]
        expected = weight * np.concatenate([[0], (events / total).cumsum()])[seen]

        def information(x: np.ndarray) -> np.ndarray:
            means = (x[order] * weight[order, None]).cumsum(axis=0)[last] * (np.sqrt(events) / total)[:, None]
            return (x.T * expected) @ x - means.T @ means

        return Point(score @ target.event - events @ np.log(total), target.event - expected, information)

    return cox


def standardised(x: np.ndarray, target: Outcome) -> tuple[np.ndarray, np.ndarray]:
    """Columns as glmnet scales them, by the divisor n, and their SDs. For a class, a column of ones comes last."""
    columns = np.empty((len(x), x.shape[1] + (not isinstance(target, Survival))), order="F")
    centred = np.subtract(x, np.full(len(x), 1 / len(x)) @ x, out=columns[:, : x.shape[1]])
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(x))
    spread[spread < 1e-12] = np.inf
    centred *= 1 / spread
    columns[:, x.shape[1] :] = 1
    return columns, spread


def _newton_target(information: np.ndarray, pull: np.ndarray, beta: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Descend the quadratic without changing a sign: a coefficient that reaches 0 stays there. Sign 0 is free."""
    beta, free = beta.copy(), np.arange(len(beta))
    while len(free):
        step = dposv(information, pull)[1]
        crossing = np.flatnonzero((beta[free] + step) * signs[free] < 0)
        if not len(crossing):
            beta[free] += step
            break
        shares = -beta[free[crossing]] / step[crossing]
        share = shares.min()
        beta[free] += share * step
        keep = np.ones(len(free), bool)
        keep[crossing[shares == share]] = False
        beta[free[~keep]] = 0
        free, pull, information = free[keep], (1 - share) * pull[keep], information[keep][:, keep]
    return beta


def _solve(
    x: np.ndarray, loss: Loss, l1: np.ndarray, l2: np.ndarray, beta: np.ndarray, tolerance: float
) -> tuple[np.ndarray, Point]:
    def objective(point: Point, beta: np.ndarray) -> float:
        return point.value - l1 @ np.abs(beta) - l2 @ beta**2 / 2

    point = loss(x @ beta)
    for _ in range(_MOST_STEPS):
        gradient = point.residuals @ x - l2 * beta
        working = (beta != 0) | (l1 == 0)
        signs = np.sign(np.where(working, beta, gradient) * l1)
        pull = gradient - l1 * signs
        excess = np.where(working, 0, pull * signs)
        if max(excess.max(initial=0), np.abs(pull[working]).max(initial=0)) < tolerance:
            break
        entering = np.argsort(-excess, kind="stable")[: max(_ENTERING_AT_ONCE, working.sum() // 2)]
        working[entering[excess[entering] > 0]] = True
        at = working.nonzero()[0]
        information = point.information(columns := x[:, at])
        information.flat[:: len(at) + 1] += l2[at] + 1e-9 * len(x)
        trial, before = beta.copy(), objective(point, beta)
        trial[at] = _newton_target(information, pull[at], beta[at], signs[at])
        while objective(point := loss(columns @ trial[at]), trial) < before - 1e-9:
            trial = (beta + trial) / 2
        beta = trial
    else:
        remark(NOT_CONVERGED)
    return beta, point


def elastic_net_path(
    x: np.ndarray, loss: Loss, penalties: Iterable[float], l1_ratio: float, factors: np.ndarray, tolerance: float = 1e-4
) -> Iterator[np.ndarray]:
    """The coefficients at each of the falling penalties. An intercept is a column of ones with the factor 0.

    `tolerance` bounds the error of the optimality conditions, per patient.
    """
    beta = earlier = np.zeros(x.shape[1])
    gradient = np.abs(loss(np.zeros(len(x))).residuals @ x)
    last = None
    for penalty in penalties:
        l1, l2 = len(x) * penalty * l1_ratio * factors, len(x) * penalty * (1 - l1_ratio) * factors
        # Tibshirani's strong rule leaves out most columns, and the check on all of them brings back any that belong.
        chosen = (beta != 0) | (gradient >= (l1 if last is None else 2 * l1 - last))
        # Paths are smooth, so the last step is a good guess at the next.
        guess = 2 * beta - earlier
        earlier, beta = beta, guess * (guess * beta > 0)
        while True:
            at = np.flatnonzero(chosen)
            beta[at], point = _solve(x[:, at], loss, l1[at], l2[at], beta[at], tolerance * len(x))
            gradient = np.abs(point.residuals @ x)
            if not (missed := (gradient > l1) & ~chosen).any():
                break
            chosen |= missed
        last = l1
        yield beta
