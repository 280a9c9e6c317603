"""How well scores and probabilities match outcomes.

Scores have patients on the last axis, and any leading axes (such as models) are kept.
A metric that is undefined for the patients given is NaN.
"""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from prognos_core.data.outcome import Outcome, Survival
from prognos_core.stats.survival.curves import censoring_weights


@dataclass(frozen=True, eq=False)
class Truth:
    """Outcomes with the weight that each patient's state at the horizon carries, given censoring."""

    target: Outcome
    weight: np.ndarray

    @classmethod
    def of(cls, target: Outcome) -> Truth:
        return cls(target.pinned(), censoring_weights(target) if isinstance(target, Survival) else np.ones(len(target)))

    def __getitem__(self, rows: np.ndarray) -> Truth:
        return Truth(self.target[rows], self.weight[rows])

    @property
    def cases(self) -> np.ndarray:
        return self.weight * self.target.poor

    @property
    def controls(self) -> np.ndarray:
        return self.weight * ~self.target.poor

    @property
    def rate(self) -> float:
        return float(_share(self.target.poor, self.weight))


def _share(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    total = weight.sum()
    return values @ weight / (total if total > 0 else np.nan)


@dataclass(frozen=True, eq=False)
class Pairs:
    """The pairs (rows[i], j) in which the first patient should have the higher risk, each with a weight."""

    rows: np.ndarray
    weights: np.ndarray

    @classmethod
    def harrell(cls, target: Outcome, event_weight: np.ndarray | None = None) -> Pairs:
        rows = np.flatnonzero(target.event)
        badness = target.badness
        outlived = (badness < badness[rows, None]) | ((badness == badness[rows, None]) & ~target.event)
        return cls(rows, outlived * (1.0 if event_weight is None else event_weight[rows, None]))

    @classmethod
    def uno(cls, truth: Truth) -> Pairs:
        return cls.harrell(truth.target, truth.cases**2)

    @classmethod
    def at_horizon(cls, truth: Truth) -> Pairs:
        rows = np.flatnonzero(truth.cases)
        return cls(rows, np.outer(truth.cases[rows], truth.controls))

    def ordered(self, risk: np.ndarray) -> np.ndarray:
        """The weighted share of pairs in the right order; ties count half."""
        total = self.weights.sum()
        flat = risk.reshape(-1, risk.shape[-1])
        lead = np.array([np.vdot(np.sign(scores[self.rows, None] - scores), self.weights) for scores in flat])
        return (0.5 + lead / (2 * total if total > 0 else np.nan)).reshape(risk.shape[:-1])

    def by_patient(self, risks: np.ndarray) -> np.ndarray:
        """(1 + models, patients): the share of all pairs that each patient is in, then of those in the right order."""
        shares = np.empty((1 + len(risks), risks.shape[1]))
        right = (self.weights * np.heaviside(risk[self.rows, None] - risk, 0.5) for risk in risks)
        for share, pairs in zip(shares, chain([self.weights], right), strict=True):
            share[:] = pairs.sum(axis=0)
            share[self.rows] += pairs.sum(axis=1)
        return shares / (self.weights.sum() or np.nan)


def c_index(risk: np.ndarray, target: Outcome) -> np.ndarray:
    """Harrell's C. For a class it equals the AUC."""
    return Pairs.harrell(target).ordered(risk)


def uno_c(risk: np.ndarray, truth: Truth) -> np.ndarray:
    """Uno's C over the events up to the horizon."""
    return Pairs.uno(truth).ordered(risk)


def auc(risk: np.ndarray, truth: Truth) -> np.ndarray:
    """Area under the ROC curve; for survival, events by the horizon against survivors. Never flipped."""
    return Pairs.at_horizon(truth).ordered(risk)


def brier(probability: np.ndarray, truth: Truth) -> np.ndarray:
    return _share((probability - truth.target.poor) ** 2, truth.weight)


def accuracy(call: np.ndarray, truth: Truth) -> np.ndarray:
    return _share(np.where(truth.target.poor, call, 1 - call), truth.weight)


def sensitivity(call: np.ndarray, truth: Truth) -> np.ndarray:
    return _share(call, truth.cases)


def specificity(call: np.ndarray, truth: Truth) -> np.ndarray:
    return _share(1 - call, truth.controls)


def calls_at(probability: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """1 where the probability reaches each threshold, NaN where there is none: (..., thresholds, patients)."""
    return np.heaviside(probability[..., None, :] - thresholds[:, None], 1.0)


def benefit_of_calls(call: np.ndarray, truth: Truth, cut: np.ndarray) -> np.ndarray:
    """True positives less false positives at the cut's odds, per patient."""
    odds = cut / np.maximum(1 - cut, 1e-9)
    return _share(call * (truth.target.poor - odds * ~truth.target.poor), truth.weight)


def net_benefit(probability: np.ndarray, truth: Truth, thresholds: np.ndarray) -> np.ndarray:
    """That of the calls at each threshold: (..., thresholds)."""
    return benefit_of_calls(calls_at(probability, thresholds), truth, thresholds[:, None])


def roc_curve(risk: np.ndarray, truth: Truth) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """False and true positive rates of 'risk >= threshold', and the thresholds, for one score."""
    thresholds, position = np.unique(-risk, return_inverse=True)
    with np.errstate(invalid="ignore"):
        false, true = (
            np.r_[0, np.cumsum(np.bincount(position, weight))] / weight.sum()
            for weight in (truth.controls, truth.cases)
        )
    return false, true, np.r_[np.inf, -thresholds]


def auc_error(risk: np.ndarray, label: np.ndarray) -> float:
    """DeLong's standard error of the AUC, for a score that was not fitted to these patients."""
    if min(label.sum(), (~label).sum()) < 2:
        return np.nan
    wins = (np.sign(risk[label, None] - risk[~label]) + 1) / 2
    return float(np.sqrt(sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))))
