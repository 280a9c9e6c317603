"""The error of a C or an AUC that is averaged over splits, from each patient's influence on it.

The spread of ten splits is itself too noisy to give a steady interval. A hundred patients are not.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.special import expit, logit, stdtrit

from prognos_core.stats.metrics import Truth
from prognos_core.stats.pairs import Pairs
from prognos_core.stats.screens import row_ranks
from prognos_core.validation.held_out import HeldOut
from prognos_core.validation.splits import id_order

_FEWEST_RETESTS = 10
# Scores from many useless genes differ between splits twice as much as their training sets do.
_MOST_NOISE = 2.0
# Patients of like risk trade scores in blocks of up to so many. A block is a small part of the cohort, and with many
# events there is less to steady.
_LARGEST_BLOCK, _FEWEST_BLOCKS, _EVENTS_WANTED = 24, 6, 2000
# The variance against all patients is too large if fits break ties, so it counts only up to this multiple of the other.
_MOST_EXCESS = 1.5


def _squared_influence(patient: np.ndarray, right: np.ndarray, weight: np.ndarray) -> float:
    # Each pair has two patients, so the weights add up to twice the number of sets.
    influence = np.bincount(patient, right - weight * right.sum() / weight.sum()) * 2 / weight.sum()
    return influence @ influence


class _Comparisons:
    """The pairs within each of some sets of patients, with a column for each patient of each set."""

    def __init__(self, sets: list[tuple[Pairs, np.ndarray]], patient: np.ndarray, emphasis: np.ndarray) -> None:
        shares = np.hstack([pairs.by_patient(risk) for pairs, risk in sets]) * emphasis
        self.products = np.array([pairs.products(risk) for pairs, risk in sets])
        self.patient, self.weight, self.right = patient, shares[0], shares[1:]

    def variances(self, models: list[int], signs: np.ndarray) -> tuple[float, float]:
        """What the luck of single pairs adds to the variance of a contrast of models, and what the patients add."""
        right = signs @ self.right[models]
        seen = ~np.isnan(right)
        if not seen.any():
            return np.nan, np.nan
        right, weight = right[seen], self.weight[seen]
        mean, sets = right.sum() / weight.sum(), weight.sum() / 2
        # A pair's own luck is in the influence of both its patients, and must count once. Between models that nearly
        # agree, it is most of the variance.
        at, contrast = np.r_[0, np.add(models, 1)], np.r_[-mean, signs]
        of_pairs = np.nansum(self.products[:, at[:, None], at] @ contrast @ contrast) / sets**2
        return max(of_pairs, 0), max(_squared_influence(self.patient[seen], right, weight) - 2 * of_pairs, 0)


def _standardised(risk: np.ndarray) -> np.ndarray:
    masked = np.ma.masked_invalid(risk)
    return (masked.anom(axis=1) / masked.std(axis=1, keepdims=True)).filled(0)


def _trades(risk: np.ndarray, traders: np.ndarray, size: int) -> np.ndarray:
    """(size, samples): whose scores each sample takes, as blocks of the traders, in order of risk, are turned round."""
    taken = np.tile(np.arange(len(risk)), (size, 1))
    for block in np.array_split(traders[np.argsort(risk[traders], kind="stable")], max(len(traders) // size, 1)):
        taken[:, block] = block[(np.arange(size)[:, None] + np.arange(len(block))) % max(len(block), 1)]
    return taken


class _WholeCohort(_Comparisons):
    """Each tested sample against all others, by its mean score."""

    def __init__(self, pairs: Pairs, scores: np.ndarray, patient: np.ndarray, emphasis: np.ndarray) -> None:
        super().__init__([(pairs, scores)], patient, emphasis)
        self.pairs, self.scores, self.emphasis = pairs, scores, emphasis

    def of_difference(self, models: list[int], signs: np.ndarray, events: int) -> float:
        """What the patients add to its variance. A few with early events make most of that, and their scores move
        with the seed. So it is averaged over the scores of others of like risk, which they might as well have had."""
        of_pairs, of_patients = self.variances(models, signs)
        size = min(_LARGEST_BLOCK, len(self.patient) // _FEWEST_BLOCKS, _EVENTS_WANTED // events)
        if size < 2 or np.isnan(of_patients):
            return of_patients
        ranks = row_ranks(self.scores[models]) - (len(self.patient) + 1) / 2
        leads = self.right[models].sum(axis=1) / self.weight.sum() - 0.5
        # By the best blend of the two, so that no trade takes away the lead of one over the other.
        risk = np.linalg.lstsq(ranks @ ranks.T, leads)[0] @ ranks
        # A patient's samples have like scores, which a trade would undo.
        traders = np.flatnonzero(np.bincount(self.patient)[self.patient] == 1)
        traded = self.scores[models][:, _trades(risk, traders, size)].reshape(2 * size, -1)
        right = np.tensordot(signs, self.pairs.by_patient(traded)[1:].reshape(2, size, -1), 1) * self.emphasis
        return max(np.mean([_squared_influence(self.patient, each, self.weight) for each in right]) - 2 * of_pairs, 0)


class RankError:
    """Its arrays have a column for each time that a sample was tested."""

    def __init__(self, held_out: HeldOut, pairs: Callable[[Truth], Pairs]) -> None:
        parts, truth = held_out.judged, held_out.truth
        self.rows, self.test_share = np.concatenate([part.rows for part in parts]), held_out.test_share
        patient = truth.target.patient[self.rows]
        self.freedom = max(truth.target[np.unique(truth.target.first_rows[patient])].rarer[0] - 1, 1)
        self.scores = _standardised(np.hstack([part.risk for part in parts]))
        self.within = _Comparisons([(pairs(truth[part.rows]), part.risk) for part in parts], patient, np.ones(1))
        by_id = id_order(held_out.samples)
        places, sample, tests = np.unique(by_id.argsort()[self.rows], return_inverse=True, return_counts=True)
        tested = by_id[places]
        scores = np.hstack([np.where(np.isnan(part.risk), np.nan, _standardised(part.risk)) for part in parts])
        means = np.array([np.bincount(sample, each) / tests for each in scores])
        self.across = _WholeCohort(pairs(truth[tested]), means, truth.target.patient[tested], tests / tests.mean())
        self.least_margin = held_out.least_margin
        self._variance = cache(self._variance_of)

    def limits(self, values: np.ndarray, level: float, reference: int | None = None) -> np.ndarray:
        """(2, models): the interval around each model's value, or around its difference from the reference."""
        # A difference varies alike in both directions, so each pair is worked out once.
        others = () if reference is None else (reference,)
        contrasts = (sorted((model, *others), reverse=True) for model in range(len(values)))
        variances, learned = np.transpose([self._variance(*each) for each in contrasts])
        margins, sides = stdtrit(self.freedom, (1 + level) / 2) * np.sqrt(variances), np.array([[-1], [1]])
        if reference is not None:
            # Fits that all missed a weak signal agree closely, but the fit to all patients may find it.
            least = self.least_margin(level) * np.where(margins < 1e-12, 1, np.minimum(learned, 1))
            return values + sides * np.maximum(margins, least)
        # A C that is too high by luck also has too small an error, which the logit makes up for.
        return expit(logit(values.clip(0, 1)) + sides * margins / np.maximum(values * (1 - values), 1e-9))

    def _variance_of(self, model: int, reference: int | None = None) -> tuple[float, float]:
        """The variance, and how much of it again is owed to training."""
        models, signs = ([model], np.ones(1)) if reference is None else ([model, reference], np.array([1.0, -1]))
        of_pairs, of_patients = self.within.variances(models, signs)
        if np.isnan(of_pairs):
            return np.nan, np.nan
        # A test set shows a patient against few others, so their influence moves with the seed. Against everyone it is
        # steady.
        if reference is None:
            of_patients = np.fmin(of_patients, self.across.variances(models, signs)[1])
        else:
            steady = self.across.of_difference(models, signs, self.freedom + 1)
            of_patients = of_patients if np.isnan(steady) else min(steady, _MOST_EXCESS * of_patients)
        seen = ~np.isnan(signs @ self.within.right[models])
        # The share is least where luck has passed for signal. By simulation, its root makes up for that.
        learned = np.sqrt(self._learned_noise((signs @ self.scores[models])[seen], self.rows[seen]))
        return of_pairs + of_patients * (1 + learned), learned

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
