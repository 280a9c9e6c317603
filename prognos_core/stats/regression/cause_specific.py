"""Absolute risks beside a competing event, from a Cox model of each event's own hazard.

One Fine-Gray model gives every patient a curve of the same shape, and so overstates the late risk of those who are
likely to have the competing event first. Two hazards do not, and their risks never add up to more than 1.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from prognos_core.data.outcome import Survival
from prognos_core.stats.blocks import row_blocks
from prognos_core.stats.intervals import Z95, Estimate
from prognos_core.stats.regression.solver import regress
from prognos_core.stats.round_values import round_values


def time_grid(outcome: Survival) -> np.ndarray:
    """Round times from 0 to beyond the last event. Every event time would make the cost quadratic in the patients."""
    last = max(outcome.time[outcome.event | outcome.competed].max(), outcome.horizon)
    early, whole = round_values(0, outcome.horizon, 51), round_values(0, 1.03 * last, 151)
    return np.unique(np.r_[early, outcome.horizon, whole])


@dataclass(frozen=True, eq=False)
class Hazard:
    """In each step of a grid of times, a patient with the columns x goes through steps * exp((x - centre) @ slopes).

    Attributes:
        variances: Of the steps, were the slopes known.
        loadings, levers: How the slopes and the steps move with each independent error of the fit, per SD of it.
        allowance: The further variance of a patient's log hazard.
    """

    centre: np.ndarray
    slopes: np.ndarray
    steps: np.ndarray
    variances: np.ndarray
    loadings: np.ndarray
    levers: np.ndarray
    allowance: float = 0.0

    @staticmethod
    def fit(
        x: np.ndarray, terms: np.ndarray, outcome: Survival, penalty: float | np.ndarray, grid: np.ndarray
    ) -> Hazard:
        """By Cox regression on x @ terms."""
        if not outcome.event.any():
            none = np.zeros((len(grid), 1))
            return Hazard(x[0] * 0, x[0] * 0, none[:, 0], none[:, 0], np.zeros((x.shape[1], 1)), none)
        fit = regress(x @ terms, outcome, penalty)
        baseline = fit.baseline
        assert baseline is not None
        at = np.r_[0, np.searchsorted(baseline.time, grid, side="right") - 1]
        steps, variances, levers = (
            np.diff(v[at], axis=0) for v in (baseline.hazard, baseline.variance, baseline.slope)
        )
        sizes, directions = np.linalg.eigh(fit.covariance)
        root = directions * np.sqrt(sizes.clip(0)) @ directions.T
        return Hazard(x.mean(axis=0), terms @ fit.coefficients, steps, variances, terms @ root, levers @ root)

    def ratio(self, x: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum((x - self.centre) @ self.slopes, 50))[:, None]

    def variance(self, x: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """Of a risk with this gradient in each patient's hazard of each step."""
        pull = gradient * self.ratio(x)
        shift = pull @ self.steps
        errors = shift[:, None] * ((x - self.centre) @ self.loadings) - pull @ self.levers
        return pull**2 @ self.variances + (errors**2).sum(axis=1) + self.allowance * shift**2


class _Path(NamedTuple):
    """Patients by steps: the chance of either event in it, and of neither up to its end; the event's share of it."""

    leaving: np.ndarray
    remaining: np.ndarray
    share: np.ndarray
    hazard: np.ndarray


@dataclass(frozen=True, eq=False)
class CauseSpecific:
    """Both hazards on one grid of times. Between two of these, a risk rises in a straight line."""

    grid: np.ndarray
    event: Hazard
    competing: Hazard

    def widened(self, variance: float) -> CauseSpecific:
        return replace(self, event=replace(self.event, allowance=variance))

    def passed(self, times: np.ndarray) -> np.ndarray:
        """How much of each step lies before each time: (steps, times)."""
        starts = np.r_[-np.inf, self.grid[:-1]]
        return (1 - (self.grid[:, None] - times) / (self.grid - starts)[:, None]).clip(0, 1)

    def _path(self, x: np.ndarray) -> _Path:
        event = self.event.ratio(x) * self.event.steps
        both = np.maximum(event + self.competing.ratio(x) * self.competing.steps, 1e-300)
        before = np.exp(-np.cumsum(np.pad(both, [(0, 0), (1, 0)]), axis=1))
        return _Path(-before[:, :-1] * np.expm1(-both), before[:, 1:], event / both, both)

    def _error(self, x: np.ndarray, path: _Path, passed: np.ndarray) -> np.ndarray:
        """By the delta method. More hazard in a step changes that step's risk, and leaves fewer for the later ones."""
        gained, per_hazard = passed * path.leaving * path.share, path.leaving / path.hazard
        later = gained.sum(axis=1, keepdims=True) - gained.cumsum(axis=1)
        of_either = passed * path.share * (path.remaining - per_hazard) - later
        return np.sqrt(self.event.variance(x, of_either + passed * per_hazard) + self.competing.variance(x, of_either))

    def probability(self, x: np.ndarray, times: np.ndarray, interval: bool = True) -> Estimate:
        """The event's cumulative incidence, (patients, times). Its interval is on the log-log scale."""
        passed, (value, error) = self.passed(times), np.zeros((2, len(x), len(times)))
        for rows in row_blocks(len(x), len(passed)):
            path = self._path(x[rows])
            value[rows] = (path.leaving * path.share) @ passed
            if interval:
                error[rows] = np.column_stack([self._error(x[rows], path, each) for each in passed.T])
        hazard = -np.log1p(-np.minimum(value, 1 - 1e-12))
        margin = np.minimum(Z95 * error * np.exp(hazard) / np.where(hazard > 0, hazard, 1), 50)
        return Estimate(*(-np.expm1(-hazard * np.exp(shift)) for shift in (0, -margin, margin)))

    def competing_probability(self, x: np.ndarray, times: np.ndarray) -> np.ndarray:
        return CauseSpecific(self.grid, self.competing, self.event).probability(x, times, interval=False).value
