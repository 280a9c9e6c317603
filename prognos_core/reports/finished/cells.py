"""Numbers as a table prints them. A minus is the sign U+2212, after which no line breaks."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from prognos_core.stats.intervals import p_digits, ratio_interval

NONE, NOT_REACHED = "—", "NR"
type Form = Callable[[float], str]


def _minus(text: str) -> str:
    return text.replace("-", "−")


def capital(text: str) -> str:
    """For our own words. One with a capital inside, such as 'mRNA', stays."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text


def p_cell(p: float) -> str:
    return "" if pd.isna(p) else p_digits(p)


def percent(share: float) -> str:
    """Never 0% or 100% unless it is exactly that."""
    return "<1%" if 0 < share < 0.005 + 1e-12 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def fixed(decimals: int, signed: bool = False) -> Form:
    return lambda value: _minus(f"{value:{'+' if signed else ''}z,.{decimals}f}")


def significant(value: float) -> str:
    """Three digits, or the whole part if that has more."""
    if value and not 1e-4 <= abs(value) < 1e9:
        return _minus(f"{value:.2e}")
    return fixed(max(2 - math.floor(math.log10(abs(value))), 0) if value else 0)(value)


def precise(value: float) -> str:
    return _minus(f"{value:z.6g}")


def form_of(values: pd.Series | pd.DataFrame, signed: bool = False) -> Form:
    """One number of decimals for a column, unless that would round some of its values away."""
    sizes = np.abs(values.to_numpy(float, na_value=np.nan)).ravel()
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    if not (sizes % 1).any() and sizes.max(initial=0) < 1e9:
        return fixed(0, signed)
    largest = sizes.max()
    decimals = 0 if largest >= 1000 else 1 if largest >= 20 else 2 if largest >= 0.3 and not signed else 3
    if not 0.005 <= largest < 1e9 or (largest >= 20 and sizes.min() < 0.5):
        return significant
    return fixed(decimals, signed)


def interval_cell(value: float, low: float, high: float, form: Form, gap: str = "") -> str:
    """`gap` stands for a number that there is not, such as a median that was not reached."""
    middle, start, end = (gap or NONE if pd.isna(each) else form(each) for each in (value, low, high))
    if pd.isna(low) and pd.isna(high):
        return gap if pd.isna(value) else middle
    if pd.isna(value) and pd.isna(low) and not gap:
        return f"at most {end}"
    return f"{middle} ({start} to {end})"


def ratio_cell(ratio: float, low: float, high: float) -> str:
    if not np.isfinite([ratio, low, high]).all():
        return interval_cell(ratio, low, high, lambda value: "∞" if np.isinf(value) else significant(value))
    return _minus(ratio_interval(ratio, low, high, ""))
