"""Componentwise boosting as in mboost's glmboost, for many training sets at once.

Arrays are patients by folds. A fold is a 0/1 column that says who trains; everyone gets a score.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from prognos_core.data.outcome import Outcome, Survival
from prognos_core.runtime.progress import checkpoint
from prognos_core.stats.regression.risk_sets import RiskSets

_TRACE_BLOCK = 32


class BinomialLoss:
    """mboost's Binomial(): the score is half the logit."""

    to_link = 2.0

    def __init__(self, label: np.ndarray) -> None:
        self._label = label
        self._sign = np.where(label, 2.0, -2.0)[:, None]

    def start(self, train: np.ndarray) -> np.ndarray:
        rate = np.clip(self._label @ train / train.sum(axis=0), 1e-6, 1 - 1e-6)
        return np.log(rate / (1 - rate)) / 2

    def _odds_right(self, f: np.ndarray) -> np.ndarray:
        odds = self._sign * f
        return np.exp(np.clip(odds, -72, 72, out=odds), out=odds)

    def gradient(self, f: np.ndarray, train: np.ndarray) -> np.ndarray:
        return train * (self._sign / np.log(2)) / (1 + self._odds_right(f))

    def deviance(self, f: np.ndarray, train: np.ndarray) -> np.ndarray:
        return 2 * train @ np.log(1 + 1 / self._odds_right(f))

    def curvature(self, f: np.ndarray, train: np.ndarray) -> np.ndarray:
        odds = self._odds_right(f)
        return 4 * train[:, None] * odds / (1 + odds) ** 2


class CoxLoss:
    """The partial likelihood with Breslow's ties, as mboost's CoxPH(): the score is the log hazard."""

    to_link = 1.0

    def __init__(self, outcome: Survival) -> None:
        self._sets = RiskSets(outcome)
        self._event = outcome.event[:, None]

    def start(self, train: np.ndarray) -> np.ndarray:
        return np.zeros(train.shape[1])

    def _expected(self, f: np.ndarray, train: np.ndarray) -> np.ndarray:
        weight = train * np.exp(f)
        steps = train[self._sets.rows] / (self._sets.at_risk(weight, efron=False) + 1e-300)
        return weight * self._sets.accumulated(steps, efron=False)

    def gradient(self, f: np.ndarray, train: np.ndarray) -> np.ndarray:
        return train * self._event - self._expected(f, train)

    def deviance(self, f: np.ndarray, train: np.ndarray) -> np.ndarray:
        at_risk = self._sets.at_risk(train[:, None] * np.exp(f), efron=False) + 1e-300
        return 2 * train[self._sets.rows] @ (np.log(at_risk) - f[self._sets.rows])

    def curvature(self, f: np.ndarray, train: np.ndarray) -> np.ndarray:
        return self._expected(f, train[:, None])


Loss = BinomialLoss | CoxLoss


def loss_for(target: Outcome) -> Loss:
    return CoxLoss(target) if isinstance(target, Survival) else BinomialLoss(target.event)


@dataclass(frozen=True, eq=False)
class Path:
    """One fold's steps. Each adds `sizes[m]` times column `picks[m]`; the last column is the intercept."""

    loss: Loss
    columns: np.ndarray
    centre: np.ndarray
    train: np.ndarray
    start: np.ndarray
    picks: np.ndarray
    sizes: np.ndarray
    rate: float

    def _picked(self) -> np.ndarray:
        picked = self.columns[self.picks]
        picked -= self.centre[self.picks, None]
        return picked

    def scores(self) -> np.ndarray:
        """(patients, steps)."""
        moves = self._picked()
        moves *= self.sizes[:, None]
        moves[0] += self.start
        return np.cumsum(moves, axis=0, out=moves).T

    def coefficients(self, steps: int) -> np.ndarray:
        """Slopes after so many steps."""
        return np.bincount(self.picks[:steps], self.sizes[:steps], len(self.columns))[:-1]

    def active_set(self) -> np.ndarray:
        """How many columns have been picked, by step. As in mboost, a start other than 0 counts too."""
        first = np.zeros(len(self.picks))
        first[np.unique(self.picks, return_index=True)[1]] = 1
        return np.cumsum(first) + self.start.any()

    def trace(self, scores: np.ndarray) -> np.ndarray:
        """The trace of the boosting operator B, by step.

        Each step takes a rank-one term from I - B. A block of steps is one triangular solve and two products.
        """
        rows = self.train > 0
        picked = self._picked()[:, rows]
        pushes = self.loss.curvature(scores, self.train).T[:, rows] * picked
        pushes *= self.rate / np.einsum("mi,mi->m", picked, picked)[:, None]
        if rows.sum() > len(picked):
            # With more patients than steps, one block of all the steps is smaller than B.
            overlap = picked @ pushes.T
            gains = solve_triangular(overlap, overlap, lower=True, unit_diagonal=True, check_finite=False)
            return np.cumsum(gains.diagonal())
        remainder = np.eye(rows.sum())
        gains = np.empty(len(picked))
        for first in range(0, len(picked), _TRACE_BLOCK):
            block = slice(first, first + _TRACE_BLOCK)
            x, push = picked[block], pushes[block]
            seen = solve_triangular(x @ push.T, x @ remainder, lower=True, unit_diagonal=True, check_finite=False)
            gains[block] = np.einsum("mi,mi->m", seen, push)
            remainder -= push.T @ seen
        return np.cumsum(gains)

    def aic(self, by_trace: bool) -> np.ndarray:
        scores = self.scores()
        return self.loss.deviance(scores, self.train) + 2 * (self.trace(scores) if by_trace else self.active_set())

    def held_out_deviance(self, everyone: np.ndarray) -> np.ndarray:
        """What the patients outside this fold add to the deviance (for Cox, Verweij and van Houwelingen's)."""
        scores = self.scores()
        return self.loss.deviance(scores, everyone) - self.loss.deviance(scores, self.train)


def boost(
    x: np.ndarray,
    loss: Loss,
    train: np.ndarray,
    steps: int,
    rate: float = 0.1,
    allowed: np.ndarray | None = None,
    offset: np.ndarray | None = None,
) -> list[Path]:
    """A path per fold. `allowed` (folds, genes) limits each fold's choice; `offset` replaces the constant start."""
    folds = np.arange(train.shape[1])
    counts = train.sum(axis=0)
    means = train.T @ x / counts[:, None]
    squares = train.T @ x**2 - counts[:, None] * means**2
    usable = (squares > 1e-10 * counts[:, None]) & (True if allowed is None else allowed)
    # With the intercept as a last column. Its product with the gradient is filled in by hand below.
    columns = np.vstack([x.T, np.ones(len(x))])
    centres = np.column_stack([means, np.zeros(len(folds))])
    inverse_norms = np.column_stack([usable / np.sqrt(np.where(usable, squares, 1)), counts**-0.5])
    start = np.broadcast_to(loss.start(train) if offset is None else offset, train.shape)
    f = start.copy()
    picks, sizes = np.empty((len(folds), steps), int), np.empty((len(folds), steps))
    fits, strength = np.empty((2, *centres.shape))
    for step in range(steps):
        if step % 64 == 0:
            checkpoint()
        gradient = loss.gradient(f, train)
        total = gradient.sum(axis=0)
        # Centring the gradient equals centring every column for that fold, and is far cheaper.
        gradient -= train * (total / counts)
        np.matmul(gradient.T, columns.T, out=fits)
        fits[:, -1] = total
        fits *= inverse_norms
        pick = picks[:, step] = np.abs(fits, out=strength).argmax(axis=1)
        size = sizes[:, step] = rate * fits[folds, pick] * inverse_norms[folds, pick]
        f += (columns[pick].T - centres[folds, pick]) * size
    return [Path(loss, columns, centres[k], train[:, k], start[:, k], picks[k], sizes[k], rate) for k in folds]
