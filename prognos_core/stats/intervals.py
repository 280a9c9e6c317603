"""Estimates with 95% intervals, and how they are put into words."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

Z95 = 1.959963984540054
_EXTREME = ".3g"


class Estimate(NamedTuple):
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


def mean_over_splits(values: np.ndarray, test_share: float, level: float = 0.95) -> Estimate:
    """The mean along the first axis, with a widened form of Nadeau and Bengio's interval for overlapping splits.

    NaN marks a split without a value. `test_share` is the part of the cohort in each test set.
    """
    # Without a signal, two patients each move the other's prediction alike, which can double the variance of a
    # cross-validated mean. Nadeau and Bengio's term alone then covers too seldom.
    overlap = max(test_share / (1 - test_share), 2 * test_share)
    seen = ~np.isnan(values)
    count = seen.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.where(seen, values, 0).sum(axis=0) / count
        variance = np.where(seen, (values - mean) ** 2, 0).sum(axis=0) / (count - 1)
        error = np.sqrt(variance * (1 / count + overlap))
    margin = stdtrit(np.maximum(count - 1, 1), (1 + level) / 2) * error
    return Estimate(mean, mean - margin, mean + margin)


def wilson(share: Any, count: float) -> tuple[Any, Any]:
    """Wilson's 95% interval for a share of `count` patients."""
    from statsmodels.stats.proportion import proportion_confint

    return proportion_confint(share * count, count, method="wilson")


def number_text(value: float, form: str = ".2f") -> str:
    """An unstable ratio can have a dozen digits before its decimals, none of which mean anything."""
    return f"{value:{_EXTREME if form == '.2f' and abs(value) >= 1e4 else form}}"


def interval_text(value: float, low: float, high: float, form: str = ".2f", label: str = "95% CI ") -> str:
    """As in '0.71 (95% CI 0.64 to 0.78)'."""
    if np.isnan(low) or np.isnan(high):
        return number_text(value, form)
    return f"{number_text(value, form)} ({label}{number_text(low, form)} to {number_text(high, form)})"


def ratio_interval(ratio: float, low: float, high: float, label: str = "95% CI ") -> str:
    """A ratio and its interval, with as many decimals as it takes to tell the two ends apart."""
    decimals = int(np.clip(np.ceil(-np.log10(max(high - low, 1e-9) if low < np.inf else 1)) + 1, 2, 8))
    return interval_text(ratio, low, high, f".{decimals}f" if low >= 0.01 and high < 1000 else _EXTREME, label)


def p_digits(p: float) -> str:
    """Two significant digits, and more if it takes them to show which side of 0.05 it is on."""
    if p < 1e-4 or p > 0.99:
        return "<0.0001" if p < 1e-4 else ">0.99"
    digits = next((digits for digits in range(2, 6) if (float(f"{p:.{digits}g}") < 0.05) == (p < 0.05)), 0)
    return f"{p:#.{digits}g}" if digits else "<0.05"


def p_text(p: float) -> str:
    if np.isnan(p):
        return "p not defined"
    digits = p_digits(p)
    return f"p {digits[0]} {digits[1:]}" if digits[0] in "<>" else f"p = {digits}"
