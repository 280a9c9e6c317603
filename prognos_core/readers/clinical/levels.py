"""A clinical column of text as numbers or as categories, with one level for each meaning."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from prognos_core.data.errors import PrognosError, some
from prognos_core.data.levels import level_key
from prognos_core.readers.files.cells import MISSING, MISSING_NUMBER, decimal_mark, is_number, to_numbers

_ROMAN = {"0": 0, "i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5}
_SCALES = (
    ("none", "verylow", "low", "intermediate", "medium", "moderate", "high", "veryhigh"),
    ("negative", "faint", "weak", "mild", "moderate", "strong", "severe"),
    ("well", "moderate", "moderately", "poor", "poorly", "un"),
)
_UNASSESSED = re.compile(r"[cp]?[gtnm]x")
_WITH_UNIT = re.compile(r"([-+]?[\d.,]+)\s*(%|[cm]m|kg|y|yrs?|years?|mos?|months?|weeks?|d|days?)", re.I)


def _rank(key: str) -> tuple[str, float, str] | None:
    """The scale that a level is on, and its place there."""
    if match := re.fullmatch(r"(0|iv|v|i{1,3})([a-c]?\d?)", key):
        return "", _ROMAN[match[1]], match[2]
    if match := re.fullmatch(r"[cp]?([gtn]?)(\d)(?!\d)([a-d+]?\d?|mic?|\(.*\))", key):
        return match[1], int(match[2]), match[3]
    if match := re.fullmatch(r"(<=?|>=?|)(\d+(?:\.\d+)?)[a-z%]*((?:-|to)<?=?\d+(?:\.\d+)?|\+)?[a-z%]*", key):
        return "", float(match[2]), {"<": "0", "<=": "1", "": "2", ">=": "3", ">": "4"}[match[1]]
    return None


def _plain_order(keys: list[str]) -> list[str] | None:
    ranks = {key: rank for key in keys if (rank := _rank(key))}
    if len(ranks) == len(keys) and len({rank[0] for rank in ranks.values()}) == 1:
        return sorted(keys, key=lambda key: (ranks[key], key))
    words = {key: re.sub(r"-?(differentiated|grade|risk)$", "", key) for key in keys}
    scale = next((scale for scale in _SCALES if set(words.values()) <= set(scale)), None)
    return sorted(keys, key=lambda key: (scale.index(words[key]), key)) if scale else None


@dataclass(frozen=True, eq=False)
class Column:
    """`strays` are the words among numbers; `fault` is why the numbers cannot be read."""

    values: pd.Series
    repairs: tuple[tuple[str, int], ...] = ()
    strays: tuple[str, ...] = ()
    fault: PrognosError | None = None
    unit: str = ""


def _categories(cells: pd.Series) -> tuple[pd.Series, tuple[tuple[str, int], ...]]:
    counts = Counter(cells)
    keys = {text: level_key(text) for text in counts if text.lower() not in MISSING}
    if "positive" not in keys.values() and not any(text.endswith("+") for text in keys):
        keys.pop("-", None)
    repairs = []
    unassessed = sorted(text for text, key in keys.items() if _UNASSESSED.fullmatch(key))
    if unassessed and any(map(_rank, keys.values())):
        keys = {text: key for text, key in keys.items() if text not in unassessed}
        repairs.append((f"{some(unassessed)} (not assessed) is missing", sum(counts[t] for t in unassessed)))
    spelling: dict[str, str] = {}
    for text in sorted(keys, key=lambda text: (-counts[text], text)):
        spelling.setdefault(keys[text], " ".join(text.split()))
    if merged := sorted(text for text, key in keys.items() if spelling[key] != text):
        pairs = some((f"'{text}' is '{spelling[keys[text]]}'" for text in merged), 3)
        repairs.append((pairs, sum(counts[text] for text in merged)))
    order = _plain_order(list(spelling)) if len(spelling) > 1 else None
    levels = [spelling[key] for key in order] if order else sorted(spelling.values())
    values = cells.map({text: spelling[key] for text, key in keys.items()}).astype(object)
    return values.astype(pd.CategoricalDtype(pd.Index(levels, dtype=object), bool(order))), tuple(repairs)


def read_column(cells: pd.Series, decimal: str, place: str) -> Column:
    """Float64 if every cell is a number or a gap, else categorical."""
    present = {text for text in set(cells) if text.lower() not in MISSING_NUMBER}
    with_unit = {text: match for text in present if (match := _WITH_UNIT.fullmatch(text))}
    units = {match[2].lower().rstrip("s") for match in with_unit.values()}
    bare, unit = cells, ""
    if len(units) == 1 and len(with_unit) == len(present):
        bare, unit = cells.map(lambda text: with_unit[text][1] if text in with_unit else text), units.pop()
    elif present and not any(map(is_number, present)):
        return Column(*_categories(cells))
    try:
        mark = decimal_mark(bare, "") if decimal == "auto" else decimal
        values, strays = to_numbers(pa.array(bare, pa.string()), mark, place)
    except PrognosError as fault:
        return Column(*_categories(cells), fault=fault)
    if not len(strays):
        repairs = ((f"the unit '{unit}' was dropped", len(with_unit)),) if unit else ()
        return Column(pd.Series(values, cells.index, float, copy=True), repairs, unit=unit)
    numbers = values[np.isfinite(values)]
    distinct = len(set(numbers))
    lone_word = len(strays) == 1 and not cells.iloc[strays[0]][:1].isdigit()
    measured = len(numbers) >= 2 * len(strays) and (distinct > 5 or distinct > len(numbers) / 2 or lone_word)
    words = tuple(cells.iloc[strays].unique())
    return Column(*_categories(cells), strays=words if measured or distinct > 10 >= len(words) else ())


def typed_column(cells: pd.Series, typed: pd.Series) -> Column | None:
    """The numbers, durations or categories behind the cells. None if their text must decide."""
    gaps = cells.str.lower().isin(MISSING)
    if not (gaps | cells.isin(typed.index)).all():
        return None
    values = typed.reindex(cells).set_axis(cells.index).mask(gaps)
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.cat.remove_unused_categories()
        return Column(values.cat.rename_categories(values.cat.categories.astype(object)))
    if values.dtype.kind == "m":
        return Column(values / pd.Timedelta(days=1), (("durations were read as days", int((~gaps).sum())),), unit="day")
    return Column(values.astype(float)) if typed.dtype.kind in "fiu" and not np.isinf(values).any() else None


def as_text(values: pd.Series) -> pd.Series:
    """A column of either kind as text, with NaN for gaps."""
    texts = [f"{v:.12g}" if isinstance(v, float) else str(v) for v in values.tolist()]
    return pd.Series(np.where(values.isna(), None, np.array(texts, object)), values.index, str, values.name)


def levels_of(values: pd.Series) -> list[str]:
    """A column's distinct values as text, in their order."""
    return as_text(values.dropna().drop_duplicates().sort_values()).tolist()
