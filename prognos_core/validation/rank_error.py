"""The error of a C or an AUC that is averaged over splits, from each patient's influence on it.

The spread of ten splits is itself too noisy to give a steady interval. A hundred patients are not.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit, stdtrit

from prognos_core.stats.metrics import Truth
from prognos_core.stats.pairs import Pairs
from prognos_core.validation.held_out import HeldOut

_FEWEST_RETESTS = 10
# Scores from many useless genes differ between splits twice as much as their training sets do.
_MOST_NOISE = 2.0


class RankError:
    """Its arrays have a column for each time that a sample was tested."""

    def __init__(self, held_out: HeldOut, pairs: Callable[[Truth], Pairs]) -> None:
        parts, target = held_out.judged, held_out.truth.target
        self.rows = np.concatenate([part.rows for part in parts])
        self.patient, self.test_share = target.patient[self.rows], held_out.test_share
        self.freedom = max(target[np.unique(target.first_rows[self.patient])].rarer[0] - 1, 1)
        each = [(pairs(held_out.truth[part.rows]), part.risk) for part in parts]
        shares = np.hstack([tested.by_patient(risk) for tested, risk in each])
        self.products = np.array([tested.products(risk) for tested, risk in each])
        self.weight, self.right = shares[0], shares[1:]
        risk = np.ma.masked_invalid(np.hstack([part.risk for part in parts]))
        self.scores = (risk.anom(axis=1) / risk.std(axis=1, keepdims=True)).filled(0)

    def limits(self, values: np.ndarray, level: float, reference: int | None = None) -> np.ndarray:
        """(2, models): the interval around each model's value, or around its difference from the reference."""
        variances = [self._variance(model, reference) for model in range(len(values))]
        margins = stdtrit(self.freedom, (1 + level) / 2) * np.sqrt(variances) * np.array([[-1], [1]])
        if reference is not None:
            return values + margins
        # A C that is too high by luck also has too small an error, which the logit makes up for.
        return expit(logit(values.clip(0, 1)) + margins / np.maximum(values * (1 - values), 1e-9))

    def _variance(self, model: int, reference: int | None) -> float:
        models, signs = ([model], np.ones(1)) if reference is None else ([model, reference], np.array([1.0, -1]))
        right = signs @ self.right[models]
        seen = ~np.isnan(right)
        if not seen.any():
            return np.nan
        # Each pair has two patients, so the weights add up to twice the number of splits.
        right, weight = right[seen], self.weight[seen]
        mean, splits = right.sum() / weight.sum(), weight.sum() / 2
        influence = np.bincount(self.patient[seen], right - weight * mean) / splits
        # A pair's own luck is in the influence of both its patients, and must count once. Between models that nearly
        # agree, it is most of the variance.
        at, contrast = np.r_[0, np.add(models, 1)], np.r_[-mean, signs]
        of_pairs = np.nansum(self.products[:, at[:, None], at] @ contrast @ contrast) / splits**2
        of_patients = max(influence @ influence - 2 * of_pairs, 0)
        # The share is least where luck has passed for signal. By simulation, its root makes up for that.
        learned = np.sqrt(self._learned_noise((signs @ self.scores[models])[seen], self.rows[seen]))
        return max(of_pairs, 0) + of_patients * (1 + learned)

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
        return min(within / (self.test_share * scores.var()), _MOST_NOISE)
