"""The logistic and Cox likelihoods, and Newton's method to maximise them under a ridge penalty."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from prognos_core.data.outcome import Outcome, Survival
from prognos_core.runtime.remarks import remark
from prognos_core.stats.regression.risk_sets import RiskSets

# Log-likelihood, gradient and information at given coefficients.
Likelihood = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]

# Hazards whose logs lie further apart than this do not fit in a float together.
WIDEST_SCORES = 600.0
NOT_CONVERGED = (
    "A regression did not converge, so its estimates are unreliable. Look for extreme or redundant variables."
)
_MOST_STEPS = 40


def logistic_likelihood(x: np.ndarray, label: np.ndarray, offset: np.ndarray | float = 0.0) -> Likelihood:
    def evaluate(beta: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        score = x @ beta + offset
        chance = expit(score)
        value = float(label @ score - np.logaddexp(0, score).sum())
        return value, (label - chance) @ x, (x.T * (chance * (1 - chance))) @ x

    return evaluate


def cox_likelihood(x: np.ndarray, sets: RiskSets, offset: np.ndarray | float = 0.0) -> Likelihood:
    def evaluate(beta: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        score = x @ beta + offset
        score = np.maximum(score - score.max(), -WIDEST_SCORES)
        weight = np.exp(score)
        total = sets.at_risk(weight)
        means = sets.at_risk(x * weight[:, None]) / total[:, None]
        expected = weight * sets.accumulated(1 / total)
        value = float(score[sets.rows].sum() - np.log(total).sum())
        return value, (sets.event - expected) @ x, (x.T * expected) @ x - means.T @ means

    return evaluate


def outcome_likelihood(
    x: np.ndarray, target: Outcome, penalty: np.ndarray, offset: np.ndarray | float = 0.0
) -> tuple[Likelihood, np.ndarray]:
    """The likelihood that suits the outcome, and the penalty for it: a class adds a free intercept, last."""
    if not isinstance(target, Survival):
        return logistic_likelihood(np.column_stack([x, np.ones(len(x))]), target.event, offset), np.r_[penalty, 0.0]
    return cox_likelihood(x, RiskSets(target), offset), penalty


class Maximum(NamedTuple):
    """`information` includes the penalty."""

    beta: np.ndarray
    log_likelihood: float
    information: np.ndarray
    converged: bool

    def checked(self) -> Maximum:
        if not self.converged:
            remark(NOT_CONVERGED)
        return self


def maximise(
    likelihood: Likelihood, penalty: np.ndarray, start: np.ndarray | None = None, tolerance: float = 1e-11
) -> Maximum:
    """Maximise likelihood - sum(penalty * beta^2) / 2."""
    beta = np.zeros(len(penalty)) if start is None else start
    ridge = np.diag(penalty + 1e-11)
    value, gradient, information = likelihood(beta)
    for _ in range(_MOST_STEPS):
        pull = gradient - penalty * beta
        step = np.linalg.solve(information + ridge, pull)
        gain = step @ pull
        before = value - penalty @ beta**2 / 2
        for _ in range(30):
            value, gradient, information = likelihood(beta + step)
            if value - penalty @ (beta + step) ** 2 / 2 >= before - 1e-9:
                break
            step = step / 2
        beta = beta + step
        if gain < tolerance:
            break
    # Rounding can keep the gain just above a very fine tolerance.
    return Maximum(beta, value, information + ridge, bool(gain < max(tolerance, 1e-6)))


def independent(information: np.ndarray, least: float) -> np.ndarray:
    """Which terms add more than `least` information to the ones before them."""
    rest = information.copy()
    keep = np.zeros(len(rest), bool)
    for index in range(len(rest)):
        keep[index] = rest[index, index] > least
        if keep[index]:
            rest -= np.outer(rest[index], rest[index] / rest[index, index])
    return keep
