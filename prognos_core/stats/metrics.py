"""How well scores and probabilities match outcomes.

Scores have patients on the last axis, and any leading axes (such as models) are kept.
A metric that is undefined for the patients given is NaN. A patient with a competing event never has the event,
and so is a control at any horizon.
"""

from dataclasses import dataclass

import numpy as np

from prognos_core.data.outcome import Outcome, Survival
from prognos_core.stats.pairs import Pairs, Ranking
from prognos_core.stats.regression.fine_gray import still_observed
from prognos_core.stats.survival.curves import censoring_weights


@dataclass(frozen=True, eq=False)
class Truth:
    """Outcomes with the weight that each patient's state at the horizon carries, given censoring.

    Attributes:
        counts: How often each patient is in each of several bootstrap draws. Metrics then have a last axis of draws.
    """

    target: Outcome
    weight: np.ndarray
    counts: np.ndarray | None = None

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
        return float(self.share(self.target.poor, self.weight))

    def share(self, values: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """The weighted mean over the patients."""
        weight = weight if self.counts is None else weight[:, None] * self.counts
        total = weight.sum(axis=0)
        return values @ weight / np.where(total > 0, total, np.nan)


def harrell_pairs(target: Outcome, event_weight: np.ndarray | None = None) -> Pairs:
    """An event against everyone still followed then; and, as by Wolbers, against earlier competing events.

    Those pairs are seen however long follow-up lasts, so they weigh as much as in Fine and Gray's risk sets.
    """
    first, everyone = target.event * (1.0 if event_weight is None else event_weight), np.ones(len(target))
    if not isinstance(target, Survival):
        return Pairs(Ranking(target.event, first, everyone))
    # An event ranks just above whatever else happened at its time.
    time = target.time
    level = np.where(target.event, np.nextafter(-time, np.inf), -time)
    followed = Ranking(level, first, everyone)
    if target.causes is None:
        return Pairs(followed)
    observed = still_observed(target)
    return Pairs(followed, Ranking(time, first * observed, target.competed / observed))


def uno_pairs(truth: Truth) -> Pairs:
    return harrell_pairs(truth.target, truth.cases**2)


def horizon_pairs(truth: Truth) -> Pairs:
    return Pairs(Ranking(truth.target.poor, truth.cases, truth.controls))


def c_index(risk: np.ndarray, target: Outcome) -> np.ndarray:
    """Harrell's C. For a class it equals the AUC."""
    return harrell_pairs(target).ordered(risk)


def uno_c(risk: np.ndarray, truth: Truth) -> np.ndarray:
    """Uno's C over the events up to the horizon."""
    return uno_pairs(truth).ordered(risk, truth.counts)


def auc(risk: np.ndarray, truth: Truth) -> np.ndarray:
    """Area under the ROC curve; for survival, events by the horizon against all others. Never flipped."""
    return horizon_pairs(truth).ordered(risk, truth.counts)


def brier(probability: np.ndarray, truth: Truth) -> np.ndarray:
    return truth.share((probability - truth.target.poor) ** 2, truth.weight)


def calibration_gap(probability: np.ndarray, truth: Truth) -> np.ndarray:
    """The mean prediction less the observed rate."""
    return truth.share(probability, np.ones(len(truth.weight))) - truth.share(truth.target.poor, truth.weight)


def accuracy(call: np.ndarray, truth: Truth) -> np.ndarray:
    return truth.share(np.where(truth.target.poor, call, 1 - call), truth.weight)


def sensitivity(call: np.ndarray, truth: Truth) -> np.ndarray:
    return truth.share(call, truth.cases)


def specificity(call: np.ndarray, truth: Truth) -> np.ndarray:
    return truth.share(1 - call, truth.controls)


def calls_at(probability: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """1 where the probability reaches each threshold, NaN where there is none: (..., thresholds, patients)."""
    return np.heaviside(probability[..., None, :] - thresholds[:, None], 1.0)


def benefit_of_calls(call: np.ndarray, truth: Truth, cut: np.ndarray) -> np.ndarray:
    """True positives less false positives at the cut's odds, per patient."""
    odds = cut / np.maximum(1 - cut, 1e-9)
    return truth.share(call * (truth.target.poor - odds * ~truth.target.poor), truth.weight)


def net_benefit(probability: np.ndarray, truth: Truth, thresholds: np.ndarray) -> np.ndarray:
    """That of the calls at each threshold: (..., thresholds)."""
    return benefit_of_calls(calls_at(probability, thresholds), truth, thresholds[:, None])


def roc_curve(risk: np.ndarray, truth: Truth) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """False and true positive rates of 'risk >= threshold', with a row for each of any draws, and the thresholds."""
    order = np.argsort(-risk, kind="stable")
    thresholds, counts = np.unique(-risk, return_counts=True)
    times = 1.0 if truth.counts is None else truth.counts[order].T
    weights = np.array([truth.controls[order] * times, truth.cases[order] * times])
    sums = np.cumulative_sum(weights, axis=-1, include_initial=True)
    with np.errstate(invalid="ignore"):
        false, true = sums.take(np.r_[0, np.cumsum(counts)], -1) / sums[..., -1:]
    return false, true, np.r_[np.inf, -thresholds]


def auc_error(risk: np.ndarray, label: np.ndarray) -> float:
    """DeLong's standard error of the AUC, for a score that was not fitted to these patients."""
    if min(label.sum(), (~label).sum()) < 2:
        return np.nan
    pairs, right = Pairs(Ranking(label, 1.0 * label, 1.0 * ~label)).by_patient(risk[None])
    wins = right / pairs
    return float(np.sqrt(sum(wins[side].var(ddof=1) / side.sum() for side in (label, ~label))))
