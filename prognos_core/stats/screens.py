"""One statistic for every gene at once. Matrices are patients by genes, without gaps.

A positive value means that high expression goes with the event or the class.
"""

from collections.abc import Callable

import numpy as np

from prognos_core.data.moments import row_medians
from prognos_core.data.outcome import Outcome, Survival
from prognos_core.stats.regression.risk_sets import RiskSets

# With no more than this, a table of who is at risk when is quicker than running sums.
_FEW_PATIENTS = 256
_FEWEST_GENES_TO_ESTIMATE = 500
_SHARES = np.linspace(0, 1, 21)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 1e-12)


def mean_difference(x: np.ndarray, label: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean of the class less mean of the rest, and its pooled standard error."""
    inside, outside = int(label.sum()), int((~label).sum())
    means = np.array([label / max(inside, 1), ~label / max(outside, 1)]) @ x
    within = np.einsum("ij,ij->j", x, x) - inside * means[0] ** 2 - outside * means[1] ** 2
    factor = (1 / max(inside, 1) + 1 / max(outside, 1)) / max(len(x) - 2, 1)
    return means[0] - means[1], np.sqrt(np.maximum(within, 0) * factor)


def t_statistic(x: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Student's t. A gene that separates the classes without any spread gets a very large value."""
    difference, error = mean_difference(x, label)
    return difference / np.maximum(error, 1e-7)


def correlation(x: np.ndarray, values: np.ndarray) -> np.ndarray:
    centred = values - values.mean()
    squares = np.maximum(np.einsum("ij,ij->j", x, x) - len(x) * x.mean(axis=0) ** 2, 0)
    return _ratio(centred @ x, np.sqrt(squares * (centred @ centred)))


def row_ranks(x: np.ndarray) -> np.ndarray:
    """As SciPy's `rankdata` along rows, but several times faster, since mean ranks need no stable sort."""
    order = np.argsort(x, axis=1)
    ordered, tied = np.sort(x, axis=1), np.zeros(x.shape, bool)
    np.equal(ordered[:, :-1], ordered[:, 1:], out=tied[:, :-1])
    places, at = np.tile(np.arange(1.0, x.shape[1] + 1), len(x)), np.flatnonzero(tied)
    first, last = at[np.diff(at, prepend=-2) > 1], at[np.diff(at, append=x.size + 1) > 1] + 1
    places[at] = places[at + 1] = np.repeat((places[first] + places[last]) / 2, last - first)
    order += x.shape[1] * np.arange(len(x))[:, None]
    ranks = np.empty(x.shape)
    ranks.put(order, places)
    return ranks


def _cox_scorer(outcome: Survival, folds: np.ndarray, precision: type) -> Callable[[np.ndarray], np.ndarray]:
    members = [np.flatnonzero(fold) for fold in folds]
    sets = [RiskSets(outcome[rows]) for rows in members]
    shares = [1 / each.at_risk(np.ones(len(rows))) for each, rows in zip(sets, members, strict=True)]
    expected = np.zeros(folds.shape)
    expected[folds] = np.concatenate([each.accumulated(share) for each, share in zip(sets, shares, strict=True)])
    residuals, expected = np.array([folds * outcome.event - expected, expected], precision)
    squares = [(share**2).astype(precision) for share in shares]

    def summing(rows: np.ndarray, each: RiskSets) -> Callable[[np.ndarray], np.ndarray]:
        if len(outcome) > _FEW_PATIENTS:
            return lambda x: each.at_risk(x if len(rows) == len(x) else x[rows])
        return each.at_risk(np.eye(len(outcome))[rows]).astype(precision, order="C").dot

    sums = [summing(rows, each) for rows, each in zip(members, sets, strict=True)]

    def score(x: np.ndarray) -> np.ndarray:
        x = x.astype(precision, order="K" if len(outcome) <= _FEW_PATIENTS else "C", copy=False)
        information = expected @ x**2
        for into, at_risk, square in zip(information, sums, squares, strict=True):
            into -= square @ np.square(at_risk(x))
        return _ratio(residuals @ x, np.sqrt(np.maximum(information, 0)))

    return score


def _t_scorer(label: np.ndarray, folds: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    return lambda x: np.array([t_statistic(x[fold], label[fold]) for fold in folds])


def associations(x: np.ndarray, target: Outcome, folds: np.ndarray, precision: type = float) -> np.ndarray:
    """(folds, genes): `association` among the patients that each row of the mask `folds` marks.

    A `precision` of float32 halves the time of the Cox score, and leaves five digits of it for centred genes.
    """
    score = _cox_scorer(target, folds, precision) if isinstance(target, Survival) else _t_scorer(target.event, folds)
    scores = np.empty((len(folds), x.shape[1]))
    # Blocks that stay in the cache. Twice an odd width keeps the rows of a running sum from evicting each other.
    width = 2 * (max(80_000 // len(x), 24) | 1)
    for start in range(0, x.shape[1], width):
        scores[:, start : start + width] = score(x[:, start : start + width])
    return scores


def association(x: np.ndarray, target: Outcome) -> np.ndarray:
    """The z of the Cox score test for survival, Student's t for a class."""
    return associations(x, target, np.ones((1, len(x)), bool))[0]


def _least_tie(scores: np.ndarray) -> np.ndarray:
    """The lowest number that differs from each score by no more than rounding error."""
    return scores * (1 - 1e-11 * np.sign(scores, dtype=float)) - 1e-13


def top(scores: np.ndarray, count: int) -> np.ndarray:
    """Positions of the highest scores, best first; ties, even if rounding parts them, go to the earlier position."""
    order = np.arange(len(scores))
    if count < len(scores):
        order = np.flatnonzero(scores >= _least_tie(np.partition(scores, -count)[-count]))
    order = order[np.argsort(-scores[order], kind="stable")]
    ranked = scores[order]
    tied = ranked[1:] >= _least_tie(ranked[:-1])
    return (order[np.lexsort((order, np.r_[0, np.cumsum(~tied)]))] if tied.any() else order)[:count]


def false_discovery_rate(p: np.ndarray) -> np.ndarray:
    """Benjamini-Hochberg. NaN stays NaN and is not counted as a test."""
    # SciPy's and statsmodels' take longer to import than 20,000 genes do to test.
    p = np.asarray(p)
    adjusted, order = np.full(len(p), np.nan), np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    scaled = p[order] / (np.arange(1, len(order) + 1) / max(len(order), 1))
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted


def _fudge(difference: np.ndarray, error: np.ndarray) -> float:
    """The quantile of the standard errors that makes the score's spread depend least on them."""
    order = np.argsort(error, kind="stable")
    difference, error = difference[order], error[order]
    breaks = np.unique(np.quantile(error, np.linspace(0, 1, 101)))
    ends = np.unique(np.searchsorted(error, breaks[1:], side="right"))
    if len(error) < _FEWEST_GENES_TO_ESTIMATE or len(ends) < 2:
        return float(np.quantile(error, 0.05))
    sizes = np.diff(ends, prepend=0)
    scores = difference / np.maximum(error + np.r_[0, np.quantile(error, _SHARES[1:])][:, None], 1e-12)
    spreads = []
    for size in np.unique(sizes):
        bins = scores[:, ends[sizes == size, None] - 1 - np.arange(size)]
        bins = bins.reshape(-1, size)
        spreads.append(row_medians(np.abs(bins - row_medians(bins)[:, None])).reshape(len(scores), -1))
    spread = np.hstack(spreads)
    best = np.argmin(spread.std(axis=1) / np.maximum(spread.mean(axis=1), 1e-300))
    return float(np.quantile(error[error > 0], _SHARES[best]))


def sam_statistic(x: np.ndarray, label: np.ndarray) -> np.ndarray:
    """SAM (Tusher 2001) as in R's samr: the mean difference over its standard error plus a constant for all genes."""
    difference, error = mean_difference(x, label)
    return difference / np.maximum(error + _fudge(difference, error), 1e-12)
