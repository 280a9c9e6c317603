"""The SAM statistic (Tusher 2001), as the R package samr computes it."""

import numpy as np

from prognos_core.stats.screens import mean_difference

_FEWEST_GENES_TO_ESTIMATE = 500
_SHARES = np.linspace(0, 1, 21)


def _medians(values: np.ndarray) -> np.ndarray:
    ordered, size = np.sort(values), values.shape[-1]
    return (ordered[..., [(size - 1) // 2]] + ordered[..., [size // 2]]) / 2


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
        spreads.append(_medians(np.abs(bins - _medians(bins)))[..., 0])
    spread = np.hstack(spreads)
    best = np.argmin(spread.std(axis=1) / np.maximum(spread.mean(axis=1), 1e-300))
    return float(np.quantile(error[error > 0], _SHARES[best]))


def sam_statistic(x: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Per gene, the class's mean less the rest's, over the standard error plus a constant for all genes."""
    difference, error = mean_difference(x, label)
    return difference / np.maximum(error + _fudge(difference, error), 1e-12)
