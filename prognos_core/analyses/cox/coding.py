"""How one factor enters a model: its merged levels, its reference level, or the step that its ratio is for."""

import math
from dataclasses import replace

import pandas as pd

from prognos_core.analyses.survival.factors import Factor
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.labels import level_text
from prognos_core.data.levels import level_key
from prognos_core.stats.regression.variables import with_reference

MOST_VALUES_AS_LEVELS = 20
OR = " or "


def has_levels(factor: Factor) -> bool:
    """Categories, or clinical codes such as a grade of 1 to 3."""
    if not factor.numeric:
        return True
    values = factor.values.dropna().unique()
    return factor.kind == "clinical" and len(values) <= MOST_VALUES_AS_LEVELS and not (values % 1).any()


def as_levels(factor: Factor, setting: str) -> Factor:
    if not has_levels(factor):
        raise PrognosError(
            f"`{setting}` needs a factor with levels, and {factor.name} is a number with "
            f"{factor.values.nunique():,} values. Put its groups in a clinical column, and name that.",
            setting,
        )
    values = factor.values.astype("category").cat.remove_unused_categories().cat.rename_categories(level_text)
    return replace(factor, values=values.cat.as_ordered() if factor.numeric else values)


def _level(factor: Factor, text: str, setting: str) -> str:
    """The level of this name or spelling, or the merged one that holds it."""
    levels, key = list(factor.values.cat.categories), level_key(text)
    alike = [level for level in levels if key in map(level_key, (level, *level.split(OR)))]
    if text not in levels and len(alike) != 1:
        raise PrognosError(f"{factor.name} has no level '{text}' (`{setting}`). It has: {some(levels, 20)}.", setting)
    return text if text in levels else alike[0]


def merged(factor: Factor, text: str) -> Factor:
    """`text` has the levels with | between. The new level takes the place of the first."""
    factor = as_levels(factor, "merge")
    levels, chosen = factor.values.cat.categories, {_level(factor, each.strip(), "merge") for each in text.split("|")}
    if not 1 < len(chosen) < len(levels):
        raise PrognosError(
            f"Merge two or more levels of {factor.name}, as in `merge={factor.name}={'|'.join(levels[:2])}`, and leave "
            f"at least one to compare them with. It has: {some(levels, 20)}.",
            "merge",
        )
    name = OR.join(level for level in levels if level in chosen)
    names = {level: name if level in chosen else level for level in levels}
    kind = pd.CategoricalDtype(list(dict.fromkeys(names.values())), factor.values.cat.ordered)
    return replace(factor, values=factor.values.astype(object).map(names).astype(kind))


def referenced(factor: Factor, text: str) -> pd.Series:
    factor = as_levels(factor, "reference")
    return with_reference(factor.column(), _level(factor, text, "reference"))


def in_steps(factor: Factor, text: str) -> pd.Series:
    if factor.kind != "clinical" or not factor.numeric:
        why = "is in standard deviations" if factor.numeric else "has levels"
        raise PrognosError(f"`per` is for clinical numbers, and {factor.name} {why}. Leave it out.", "per")
    step = float(pd.to_numeric(text, errors="coerce"))
    if not (math.isfinite(step) and 1e-9 <= step <= 1e12):
        raise PrognosError(f"The step of {factor.name} must be a number above 0, as in `per={factor.name}=10`.", "per")
    return factor.column() if step == 1 else (factor.values / step).rename(f"{factor.name} (per {step:.12g} units)")
