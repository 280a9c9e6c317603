"""Random-effects pooling of cohorts' estimates, for one quantity or for thousands at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, stdtr, stdtrit

from prognos_core.stats.intervals import Z95

_GRID, _HALVINGS = 16, 40
METHOD = (
    "were pooled by a random-effects model (REML), with the Hartung-Knapp interval, never narrower than that of "
    "the usual standard error"
)
NORMAL_METHOD = "were pooled by a random-effects model (REML), with the normal interval"
CITATIONS = (
    "Hartung J, Knapp G (2001). On tests of the overall treatment effect in meta-analysis with normally distributed "
    "responses. Statistics in Medicine 20(12): 1771-1782.",
    "Higgins JPT, Thompson SG, Spiegelhalter DJ (2009). A re-evaluation of random-effects meta-analysis. Journal of "
    "the Royal Statistical Society A 172(1): 137-159.",
)


class Pooled(NamedTuple):
    """One value of each per quantity; NaN where fewer than two cohorts have an estimate.

    Attributes:
        tau2: The variance between cohorts.
        i2: The share of all variation that lies between cohorts, from 0 to 1.
        heterogeneity_p: Of Cochran's Q.
        predicted_low, predicted_high: Where a new cohort's true value should lie. It takes three cohorts.
        weights: Each cohort's share, in the shape of the estimates.
    """

    estimate: np.ndarray
    error: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p: np.ndarray
    tau2: np.ndarray
    i2: np.ndarray
    heterogeneity_p: np.ndarray
    predicted_low: np.ndarray
    predicted_high: np.ndarray
    cohorts: np.ndarray
    weights: np.ndarray


def _weighted(y: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The weights, their sum, and the deviations from the weighted mean."""
    weight = 1 / variance
    total = weight.sum(axis=0)
    return weight, total, y - (weight * y).sum(axis=0) / total


def _rises(y: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Whether the restricted likelihood does, with more variance between cohorts."""
    weight, total, deviation = _weighted(y, variance)
    return (weight**2 * (deviation**2 + 1 / total)).sum(axis=0) > total


def _between_variance(y: np.ndarray, variance: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """REML. The likelihood can have two peaks, so a grid finds the higher before bisection of its slope."""

    def likelihood(tau2: np.ndarray) -> np.ndarray:
        weight, total, deviation = _weighted(y, variance + tau2)
        return (np.log(np.where(seen, weight, 1)) - weight * deviation**2).sum(axis=0) - np.log(total)

    # The estimate is at most the squared range of the estimates.
    top = (np.where(seen, y, -np.inf).max(axis=0) - np.where(seen, y, np.inf).min(axis=0)) ** 2
    grid = np.multiply.outer(np.r_[0, np.geomspace(1e-4, 1, _GRID - 1)], top)
    best = np.argmax([likelihood(tau2) for tau2 in grid], axis=0)
    low, high = (np.take_along_axis(grid, np.clip(best + step, 0, _GRID - 1)[None], 0)[0] for step in (-1, 1))
    # About half of all genes have their peak at 0.
    inside = (best > 0) | _rises(y, variance)
    # Indexing lays each gene's values together, and a copy restores the rows that the sums run along.
    y, variance, left, right = y[:, inside].copy(), variance[:, inside].copy(), low[inside], high[inside]
    for _ in range(_HALVINGS):
        middle = (left + right) / 2
        up = _rises(y, variance + middle)
        left, right = np.where(up, middle, left), np.where(up, right, middle)
    tau2 = np.zeros(np.shape(best))
    tau2[inside] = left
    return tau2


def pool(estimates: ArrayLike, errors: ArrayLike, hartung_knapp: bool = True) -> Pooled:
    """Cohorts run along the first axis. One without a finite estimate and error is passed over.

    As metafor's rma(method="REML", test="adhoc"): Hartung and Knapp's interval, which is never let fall below
    the usual standard error, as it would where a few cohorts happen to agree. Otherwise as its test="z".
    """
    y, variance = np.asarray(estimates, float), np.asarray(errors, float) ** 2
    seen = np.isfinite(y) & np.isfinite(variance) & (variance > 0)
    y, variance, count = np.where(seen, y, 0), np.where(seen, variance, np.inf), seen.sum(axis=0)
    df = np.where(count > 1, count - 1, np.nan)
    with np.errstate(invalid="ignore", divide="ignore"):
        tau2 = np.where(count > 1, _between_variance(y, variance, seen), np.nan)
        weight, total, deviation = _weighted(y, variance + tau2)
        estimate = (weight * y).sum(axis=0) / total
        scatter = np.maximum((weight * deviation**2).sum(axis=0) / df, 1) if hartung_knapp else 1
        error = np.sqrt(scatter / total)
        fixed, fixed_total, fixed_deviation = _weighted(y, variance)
        typical = df / (fixed_total - (fixed**2).sum(axis=0) / fixed_total)
        t = stdtrit(np.arange(len(y)), 0.975)[np.maximum(count - 1, 0)] if hartung_knapp else Z95
        reach = np.where(count > 2, t * np.sqrt(tau2 + error**2), np.nan)
        return Pooled(
            estimate,
            error,
            estimate - t * error,
            estimate + t * error,
            2 * stdtr(df if hartung_knapp else np.inf, -np.abs(estimate / error)),
            tau2[()],
            tau2 / (tau2 + typical),
            chdtrc(df, (fixed * fixed_deviation**2).sum(axis=0)),
            estimate - reach,
            estimate + reach,
            count,
            weight / total,
        )
