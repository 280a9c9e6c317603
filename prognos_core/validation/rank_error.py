"""The error of a C or an AUC that is averaged over splits, from each patient's influence on it.

The spread of ten splits is itself too noisy to give a steady interval. A hundred patients are not.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import stdtrit

from prognos_core.stats.metrics import Truth
from prognos_core.stats.pairs import Pairs
from prognos_core.validation.held_out import HeldOut

_FEWEST_RETESTS = 10


class RankError:
    """Its arrays have a column for each time that a sample was tested."""

    def __init__(self, held_out: HeldOut, pairs: Callable[[Truth], Pairs]) -> None:
        parts, target = held_out.judged, held_out.truth.target
        self.rows = np.concatenate([part.rows for part in parts])
        self.patient, self.test_share = target.patient[self.rows], held_out.test_share
        self.freedom = max(target[np.unique(target.first_rows[self.patient])].rarer[0] - 1, 1)
        shares = np.hstack([pairs(held_out.truth[part.rows]).by_patient(part.risk) for part in parts])
        self.weight, self.right = shares[0], shares[1:]
        risk = np.ma.masked_invalid(np.hstack([part.risk for part in parts]))
        self.scores = (risk.anom(axis=1) / risk.std(axis=1, keepdims=True)).filled(0)

    def margins(self, level: float, reference: int | None = None) -> np.ndarray:
        """Half the width of each model's interval, or of that of its difference from the reference."""
        right, scores = (each if reference is None else each - each[reference] for each in (self.right, self.scores))
        variances = [self._variance(*model) for model in zip(right, scores, strict=True)]
        return stdtrit(self.freedom, (1 + level) / 2) * np.sqrt(variances)

    def _variance(self, right: np.ndarray, scores: np.ndarray) -> float:
        seen = ~np.isnan(right)
        if not seen.any():
            return np.nan
        # Each pair has two patients, so the weights add up to twice the number of splits.
        right, weight = right[seen], self.weight[seen]
        influence = np.bincount(self.patient[seen], right - weight * right.sum() / weight.sum()) * 2 / weight.sum()
        return float(influence @ influence) * (1 + self._learned_noise(scores[seen], self.rows[seen]))

    def _learned_noise(self, scores: np.ndarray, rows: np.ndarray) -> float:
        """The share of the scores' variance that is owed to the training patients' luck.

        That part counts twice, since two patients each move the other's score alike. A sample's scores in
        different splits show it, scaled down by the share of patients in which the training sets differ.
        """
        tests = np.bincount(rows)
        retests = len(rows) - np.count_nonzero(tests)
        if retests < _FEWEST_RETESTS or not scores.var():
            return 1.0
        within = ((scores - np.bincount(rows, scores)[rows] / tests[rows]) ** 2).sum() / retests
        return min(within / (self.test_share * scores.var()), 1.0)
