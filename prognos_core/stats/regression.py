"""Logistic and Cox regression by Newton's method, with an optional ridge penalty.

One small solver serves both, because validation needs thousands of fits of under a millisecond.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from prognos_core.data.outcome import Target
from prognos_core.stats.intervals import Z95, Estimate
from prognos_core.stats.risk_sets import RiskSets

# Log-likelihood, gradient and information at given coefficients.
Likelihood = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]

# A standard error this large, in log ratio per SD, comes only from a likelihood with no maximum.
_RUNAWAY = 40.0


@dataclass(frozen=True, eq=False)
class Baseline:
    """Cumulative hazard of the average patient at each event time, and what its variance needs."""

    time: np.ndarray
    hazard: np.ndarray
    variance: np.ndarray
    slope: np.ndarray


@dataclass(frozen=True, eq=False)
class Regression:
    """A fit on centred columns. A logistic fit has its intercept last in `parameters`."""

    centre: np.ndarray
    parameters: np.ndarray
    covariance: np.ndarray
    log_likelihood: float
    baseline: Baseline | None
    separated: np.ndarray

    @property
    def coefficients(self) -> np.ndarray:
        return self.parameters[: len(self.centre)]

    @property
    def errors(self) -> np.ndarray:
        return np.sqrt(np.diag(self.covariance))[: len(self.centre)]

    @property
    def intercept(self) -> float:
        return float(self.parameters[-1]) if self.baseline is None else 0.0

    def score(self, x: np.ndarray) -> np.ndarray:
        """The linear predictor relative to the average training patient."""
        return (x - self.centre) @ self.coefficients

    def probability(self, x: np.ndarray, times: np.ndarray) -> Estimate:
        """Chance of the class, or of an event by each time: (patients, times)."""
        centred, score = x - self.centre, self.score(x)[:, None]
        if self.baseline is None:
            rows = np.column_stack([centred, np.ones(len(x))])
            margin = Z95 * np.sqrt(np.einsum("ij,jk,ik->i", rows, self.covariance, rows))[:, None]
            return Estimate(*(expit(score + self.intercept + shift) for shift in (0, -margin, margin)))
        step = np.searchsorted(self.baseline.time, times, side="right") - 1
        hazard = self.baseline.hazard[step]
        lever = self.baseline.slope[step] - centred[:, None, :] * hazard[:, None]
        variance = self.baseline.variance[step] + ((lever @ self.covariance) * lever).sum(axis=2)
        margin = Z95 * np.sqrt(variance) / np.where(hazard > 0, hazard, 1)
        shifts = (0, -margin, margin)
        return Estimate(*(-np.expm1(-hazard * np.exp(np.minimum(score + shift, 50))) for shift in shifts))

    def table(self, terms: Sequence[str]) -> pd.DataFrame:
        """Odds or hazard ratios with Wald intervals. A separating term has no finite ratio, and gets none."""
        coefficient = np.where(self.separated, np.nan, self.coefficients)
        error = np.where(self.errors > 0, self.errors, np.nan)
        with np.errstate(over="ignore"):
            ratio, low, high = (np.exp(coefficient + z * error) for z in (0, -Z95, Z95))
        return pd.DataFrame(
            {
                "term": list(terms),
                "odds_ratio" if self.baseline is None else "hazard_ratio": np.where(error > 0, ratio, np.nan),
                "low": low,
                "high": high,
                "p": 2 * ndtr(-np.abs(coefficient / error)),
                "note": np.select(
                    [self.separated, np.isnan(error)],
                    ["separates the outcomes: no finite ratio", "constant, or repeats other terms"],
                    "",
                ),
            }
        )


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
        score = np.maximum(score - score.max(), -600)
        weight = np.exp(score)
        total = sets.at_risk(weight)
        means = sets.at_risk(x * weight[:, None]) / total[:, None]
        expected = weight * sets.accumulated(1 / total)
        value = float(score[sets.rows].sum() - np.log(total).sum())
        return value, (sets.event - expected) @ x, (x.T * expected) @ x - means.T @ means

    return evaluate


def maximise(
    likelihood: Likelihood, penalty: np.ndarray, start: np.ndarray | None = None, tolerance: float = 1e-11
) -> tuple[np.ndarray, float, np.ndarray]:
    """Maximise likelihood - sum(penalty * beta^2) / 2. Gives beta, the likelihood and penalised information."""
    beta = np.zeros(len(penalty)) if start is None else start
    ridge = np.diag(penalty + 1e-11)
    value, gradient, information = likelihood(beta)
    for _ in range(40):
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
    return beta, value, information + ridge


def _independent(x: np.ndarray) -> np.ndarray:
    """Which columns add something to the ones before them."""
    basis = np.empty((len(x), 0))
    keep = np.zeros(x.shape[1], bool)
    for index, column in enumerate(x.T):
        rest = column - basis @ (column @ basis)
        keep[index] = rest @ rest > 1e-10 * len(x)
        if keep[index]:
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
    return keep


def _baseline(x: np.ndarray, score: np.ndarray, sets: RiskSets) -> Baseline:
    weight = np.exp(np.clip(score, -300, 300))
    step = 1 / sets.at_risk(weight)
    slope = sets.at_risk(x * weight[:, None]) * step[:, None] ** 2

    def running(values: np.ndarray) -> np.ndarray:
        return np.concatenate([np.zeros((1, *values.shape[1:])), np.cumsum(values, axis=0)[sets.tie_ends]])

    return Baseline(np.r_[-1.0, sets.times[sets.tie_ends]], running(step), running(step**2), running(slope))


def regress(x: np.ndarray, target: Target, penalty: float | np.ndarray = 0.0) -> Regression:
    """Logistic regression for a class, Cox regression with Efron's ties for survival.

    `penalty` is the precision of a normal prior on each coefficient per SD of its column. Without one, this is
    maximum likelihood, as in R; if that runs away, the terms are marked and the fit is made with a penalty of 1.
    """
    centre, spread = x.mean(axis=0), x.std(axis=0)
    keep = spread > 1e-12 * np.maximum(np.abs(centre), 1e-100)
    spread = np.where(keep, spread, 1.0)
    scaled = (x - centre) / spread
    penalties = np.broadcast_to(np.asarray(penalty, float), keep.shape)
    if not penalties.all():
        keep &= _independent(scaled) | (penalties > 0)
    if target.time is None:
        sets, used, unit = None, np.r_[keep, True], np.r_[spread, 1.0]
        likelihood = logistic_likelihood(np.column_stack([scaled[:, keep], np.ones(len(x))]), target.event)
        penalties = np.r_[penalties, 0.0]
    else:
        sets, used, unit = RiskSets(target.time, target.event), keep, spread
        likelihood = cox_likelihood(scaled[:, keep], sets)
    beta, value, information = maximise(likelihood, penalties[used])
    parameters, covariance = np.zeros(len(used)), np.zeros((len(used), len(used)))
    parameters[used], covariance[np.ix_(used, used)] = beta, np.linalg.inv(information)
    variance = np.diag(covariance)
    separated = ((variance > _RUNAWAY**2) | (variance < 0))[: len(keep)] & (penalties[: len(keep)] == 0)
    if separated.any():
        return replace(regress(x, target, np.maximum(penalty, 1.0)), separated=separated)
    parameters, covariance = parameters / unit, covariance / np.outer(unit, unit)
    baseline = None if sets is None else _baseline(x - centre, (x - centre) @ parameters, sets)
    return Regression(centre, parameters, covariance, value, baseline, separated)
