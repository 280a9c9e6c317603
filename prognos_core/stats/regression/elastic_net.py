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
# A stretch ends at this share of its first penalty, and takes the columns that would enter a little beyond its last.
_STRETCH, _MARGIN = 0.75, 0.95


class Point(NamedTuple):
    """A log-likelihood at given scores, its gradient in them, and its information about any columns."""

    value: float
    residuals: np.ndarray
    information: Callable[[np.ndarray], np.ndarray]


Loss = Callable[[np.ndarray], Point]


def _gram(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """As the product of one array with itself, which takes half the work."""
    scaled = x.T * np.sqrt(weights)
    return scaled @ scaled.T


def squared_loss(values: np.ndarray) -> Loss:
    return lambda score: Point(-((values - score) ** 2).sum() / 2, values - score, lambda x: x.T @ x)


def _cox_point(sets: RiskSets, score: np.ndarray) -> Point:
    score = np.maximum(score - score.max(), -WIDEST_SCORES)
    weight = np.exp(score)
    total = sets.at_risk(weight, efron=False)
    expected = weight * sets.accumulated(1 / total, efron=False)

    def information(x: np.ndarray) -> np.ndarray:
        means = sets.at_risk(x * weight[:, None], efron=False) / total[:, None]
        return _gram(x, np.maximum(expected, 0)) - means.T @ means

    return Point(score @ sets.event - np.log(total).sum(), sets.event - expected, information)


def outcome_loss(target: Outcome) -> Loss:
    """Logistic, or Cox with Breslow's ties as in glmnet."""
    event = target.event.astype(float)

    def logistic(score: np.ndarray) -> Point:
        chance = expit(score)
        value = event.dot(score) - np.logaddexp(0, score).sum()
        return Point(value, event - chance, lambda x: _gram(x, chance * (1 - chance)))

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
            return _gram(x, expected) - means.T @ means

        return Point(score.dot(event) - events.dot(np.log(total)), event - expected, information)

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
    target, free = np.zeros(len(beta)), np.arange(len(beta))
    while len(free):
        step = dposv(information.T, pull, lower=True)[1]
        crossing = ((reached := beta + step) * signs < 0).nonzero()[0]
        if not len(crossing):
            target[free] = reached
            break
        shares = -beta[crossing] / step[crossing]
        share = shares.min()
        keep = np.delete(np.arange(len(free)), crossing[shares == share])
        free, beta, signs, pull = free[keep], (beta + share * step)[keep], signs[keep], (1 - share) * pull[keep]
        information = information.take(keep, 0).take(keep, 1)
    return target


def _solve(
    x: np.ndarray, loss: Loss, l1: np.ndarray, l2: np.ndarray, beta: np.ndarray, tolerance: float
) -> tuple[np.ndarray, Point]:
    """Its arrays are so short that the time goes by the number of NumPy calls."""

    def objective(point: Point, beta: np.ndarray) -> float:
        return point.value - l1.dot(np.abs(beta)) - l2.dot(beta * beta) / 2

    point, penalised, diagonal = loss(x.dot(beta)), l1 > 0, l2 + 1e-9 * len(x)
    for _ in range(_MOST_STEPS):
        gradient, resting = point.residuals.dot(x) - l2 * beta, (beta == 0) & penalised
        signs = np.sign(beta + gradient * resting) * penalised
        pull = gradient - l1 * signs
        excess = np.where(resting, np.abs(gradient) - l1, np.abs(pull))
        if not np.count_nonzero(excess >= tolerance):
            break
        entering, working = (resting & (excess > 0)).nonzero()[0], ~resting
        if len(entering) > _ENTERING_AT_ONCE:
            entering = entering[np.argsort(-excess[entering], kind="stable")]
            entering = entering[: max(_ENTERING_AT_ONCE, working.sum() // 2)]
        working[entering] = True
        at = working.nonzero()[0]
        information = point.information(x[:, at])
        information.flat[:: len(at) + 1] += diagonal[at]
        trial, before = np.zeros(len(beta)), objective(point, beta)
        trial[at] = _newton_target(information, pull[at], beta[at], signs[at])
        while objective(point := loss(x.dot(trial)), trial) < before - 1e-9:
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
    left, l1_factors = np.fromiter(penalties, float), len(x) * l1_ratio * factors
    last_two, chosen = np.zeros((2, x.shape[1])), factors == 0
    gradient = np.abs(loss(np.zeros(len(x))).residuals @ x)
    # To read all columns costs more than to solve for the likely ones, so a stretch of the path shares one reading.
    while len(left):
        stretch = left[left >= _STRETCH * left[0]]
        at = (chosen | (gradient >= _MARGIN * stretch[-1] * l1_factors)).nonzero()[0]
        columns, sizes, betas, residuals = x[:, at], len(x) * factors[at], list(last_two[:, at]), []
        for penalty in stretch:
            # Paths are smooth, so the last step is a good guess at the next.
            guess = 2 * betas[-1] - betas[-2]
            l1, l2 = penalty * l1_ratio * sizes, penalty * (1 - l1_ratio) * sizes
            beta, point = _solve(columns, loss, l1, l2, guess * (guess * betas[-1] > 0), tolerance * len(x))
            betas.append(beta)
            residuals.append(point.residuals)
        gradients = np.abs(np.array(residuals) @ x)
        missed = gradients > stretch[:, None] * l1_factors
        missed[:, at] = False
        # From the first penalty at which a column that was left out belongs, the stretch is solved again.
        sound = int(np.argmax(np.r_[missed.any(axis=1), True]))
        path = np.zeros((2 + sound, x.shape[1]))
        path[:, at] = betas[: 2 + sound]
        yield from path[2:]
        left, last_two, gradient = left[sound:], path[-2:], gradients[-1]
        chosen = (factors == 0) | (path[-1] != 0) | missed.any(axis=0)
        chosen[at] |= not sound
