"""Fitting a logistic or Cox regression, and predicting from it.

One small solver serves both, because validation needs thousands of fits of under a millisecond.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Outcome, Subdistribution, Survival
from prognos_core.stats.intervals import Z95, Estimate
from prognos_core.stats.regression.likelihood import (
    WIDEST_SCORES,
    cox_likelihood,
    independent,
    logistic_likelihood,
    maximise,
    outcome_likelihood,
)
from prognos_core.stats.regression.risk_sets import RiskSets
from prognos_core.stats.regression.sandwich import score_variance

# A variance that has grown this much since the start comes only from a likelihood with no maximum.
RUNAWAY = 1e5


@dataclass(frozen=True, eq=False)
class Baseline:
    """Cumulative hazard of the average patient at each event time, and what its variance needs. Empty with strata."""

    time: np.ndarray
    hazard: np.ndarray
    variance: np.ndarray
    slope: np.ndarray


@dataclass(frozen=True, eq=False)
class Regression:
    """A fit on centred columns. A logistic fit has its intercept last in `parameters`.

    Attributes:
        limit: If terms separate the outcomes, what maximum likelihood tends to: a row of coefficients, one of errors,
            and then the rows of their covariance.
    """

    centre: np.ndarray
    parameters: np.ndarray
    covariance: np.ndarray
    log_likelihood: float
    baseline: Baseline | None
    separated: np.ndarray
    limit: np.ndarray | None = None

    @property
    def estimates(self) -> np.ndarray:
        """The coefficients and errors to report, (2, terms). A term that was left out has the error 0."""
        return np.array([self.coefficients, self.errors]) if self.limit is None else self.limit[:2]

    @property
    def reported_covariance(self) -> np.ndarray:
        """Of the `estimates`."""
        return self.covariance[: len(self.centre), : len(self.centre)] if self.limit is None else self.limit[2:]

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
        if not len(self.baseline.time):
            raise PrognosError("A model with strata gives ratios, but no absolute risks. Fit it without `strata`.")
        step = np.searchsorted(self.baseline.time, times, side="right") - 1
        hazard = self.baseline.hazard[step]
        lever = self.baseline.slope[step] - centred[:, None, :] * hazard[:, None]
        variance = self.baseline.variance[step] + ((lever @ self.covariance) * lever).sum(axis=2)
        margin = Z95 * np.sqrt(variance) / np.where(hazard > 0, hazard, 1)
        shifts = (0, -margin, margin)
        return Estimate(*(-np.expm1(-hazard * np.exp(np.minimum(score + shift, 50))) for shift in shifts))


def _baseline(x: np.ndarray, score: np.ndarray, sets: RiskSets, stratified: bool) -> Baseline:
    if stratified:
        return Baseline(np.empty(0), np.empty(0), np.empty(0), x[:0])
    weight = np.exp(np.clip(score, -300, 300))
    step = 1 / sets.at_risk(weight)
    slope = sets.at_risk(x * weight[:, None]) * step[:, None] ** 2

    def running(values: np.ndarray) -> np.ndarray:
        return np.concatenate([np.zeros((1, *values.shape[1:])), np.cumsum(values, axis=0)[sets.tie_ends]])

    return Baseline(np.r_[-1.0, sets.times[sets.tie_ends]], running(step), running(step**2), running(slope))


def regress(x: np.ndarray, target: Outcome, penalty: float | np.ndarray = 0.0) -> Regression:
    """Logistic regression for a class, Cox regression with Efron's ties for survival.

    `penalty` is the precision of a normal prior on each coefficient per SD of its column. Without one, this is
    maximum likelihood, as in R. If that runs away, the terms are marked and predictions come from a fit with a
    penalty of 1; the table and the log-likelihood remain those of maximum likelihood.

    Cox regression honours the outcome's entry times and strata. For `outcome.for_risk()` it is Fine and
    Gray's, and without a penalty its covariance is the robust one.
    """
    centre, spread = x.mean(axis=0), x.std(axis=0)
    keep = spread > 1e-12 * np.maximum(np.abs(centre), 1e-100)
    spread = np.where(keep, spread, 1.0)
    scaled = (x - centre) / spread
    penalties = np.broadcast_to(np.asarray(penalty, float), keep.shape)
    sets = RiskSets(target) if isinstance(target, Survival) else None
    free = keep & (penalties == 0)
    most_variance = np.full(len(keep), np.inf)
    if free.any():
        columns = scaled[:, free]
        at_zero = logistic_likelihood(columns, target.event) if sets is None else cox_likelihood(columns, sets)
        information = at_zero(np.zeros(free.sum()))[2]
        keep[free] = adds = independent(information, 1e-10 * len(x))
        most_variance[free & keep] = RUNAWAY * np.diag(np.linalg.inv(information[np.ix_(adds, adds)]))
    if sets is None:
        used, unit = np.r_[keep, True], np.r_[spread, 1.0]
        likelihood, penalties = outcome_likelihood(scaled[:, keep], target, penalties[keep])
    else:
        used, unit = keep, spread
        likelihood, penalties = cox_likelihood(scaled[:, keep], sets), penalties[keep]
    beta, value, information, _ = maximum = maximise(likelihood, penalties)
    parameters, covariance = np.zeros(len(used)), np.zeros((len(used), len(used)))
    parameters[used], covariance[np.ix_(used, used)] = beta, np.linalg.inv(information)
    coefficients, variance = parameters[: len(keep)], np.diag(covariance)[: len(keep)]
    separated = free & ((variance > most_variance) | (variance < 0))
    if sets is not None and isinstance(target, Subdistribution) and not penalties.any():
        covariance = covariance @ score_variance(scaled, scaled @ coefficients, target, sets) @ covariance
        variance = np.diag(covariance)
    if sets is not None and free.any() and np.ptp(scaled @ coefficients) > WIDEST_SCORES / 2:
        # The search ended at the edge of the floats and not at a maximum, so no variance means anything.
        reach = np.abs(coefficients) * np.ptp(scaled, axis=0) * free
        separated, variance = free & (reach >= reach.max() / 10), np.where(keep, np.nan, 0)
    if separated.any():
        between = covariance[: len(keep), : len(keep)] / spread[:, None]
        limit = np.vstack([coefficients, np.sqrt(np.abs(variance)), between]) / spread
        return replace(
            regress(x, target, np.maximum(penalty, 1.0)), log_likelihood=value, separated=separated, limit=limit
        )
    maximum.checked()
    parameters, covariance = parameters / unit, covariance / np.outer(unit, unit)
    baseline = (
        None if sets is None else _baseline(x - centre, (x - centre) @ parameters, sets, target.strata is not None)
    )
    return Regression(centre, parameters, covariance, value, baseline, separated)
