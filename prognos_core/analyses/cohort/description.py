"""The tables that describe a cohort in a paper: patient flow, baseline characteristics and follow-up."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from typing import Any

import numpy as np
import pandas as pd

from prognos_core.data.cohort import Cohort, FlowStep
from prognos_core.data.outcome import Classes, Survival
from prognos_core.frozen.card import Population
from prognos_core.stats.group_tests import UNTESTED, count_test, rank_test
from prognos_core.stats.intervals import p_text
from prognos_core.stats.survival.curves import event_curve, kaplan_meier

_EVERYONE = "all"
MOST_LEVELS = 12
_FEW_NUMBERS = 5  # up to this many distinct numbers are codes, as in grade 1 to 3
_BASELINE = ["variable", "level", "group", "patients", "missing", "count", "share", "q1", "median", "q3"]
BASELINE_TESTS = (
    "Numbers are compared by rank tests, and counts by chi-square, or by Fisher's test where one is expected to be "
    "under 5. The p-values are not corrected for their number."
)


def flow_table(cohort: Cohort) -> pd.DataFrame:
    """Columns: step, excluded, remaining. The last row is the cohort as analysed."""
    steps = [*cohort.flow, FlowStep("Analysed", 0, len(cohort))]
    return pd.DataFrame(map(astuple, steps), columns=["step", "excluded", "remaining"])


def _classes(cohort: Cohort) -> pd.Series | None:
    """Survival gives no groups: those without an event are only censored."""
    if isinstance(outcome := cohort.outcome, Classes) and len(outcome.levels) <= 6:
        return pd.Series(pd.Categorical(outcome.labels, outcome.levels), name=outcome.name)
    return None


def column_groups(values: pd.Series, cohort: Cohort | None = None) -> pd.Categorical:
    """Named as in 'er 1'; or, given the cohort, as its readers see them."""
    name = str(values.name)
    return pd.Categorical(values).rename_categories(
        lambda level: f"{name} {level}" if cohort is None else f"{cohort.label(name)} {cohort.level(name, level)}"
    )


def _masks(cohort: Cohort, groups: pd.Categorical | None, seen: bool = False) -> dict[str, np.ndarray]:
    """Everyone, and each group; by default each class."""
    if groups is None and (classes := _classes(cohort)) is not None:
        groups = column_groups(classes, cohort if seen else None)
    masks = {_EVERYONE: np.ones(len(cohort), bool)}
    for level in () if groups is None else groups.categories:
        masks[f"group {level}" if level == _EVERYONE else level] = groups == level
    return masks


def _is_measured(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values) and values.nunique() > _FEW_NUMBERS


def _summaries(cohort: Cohort, name: str, masks: dict[str, np.ndarray]) -> Iterator[dict[str, Any]]:
    values = cohort.clinical[name]
    known, measured = values.notna().to_numpy(), _is_measured(values)
    levels = None if measured or not 0 < values.nunique() <= MOST_LEVELS else pd.Categorical(cohort.groups(name))
    for group, mask in masks.items():
        row = {"variable": name, "group": group, "patients": mask.sum(), "missing": (mask & ~known).sum()}
        rows = mask & known
        if measured:
            q1, median, q3 = np.quantile(values.to_numpy()[rows] if rows.any() else np.nan, [0.25, 0.5, 0.75])
            yield row | {"level": "median (quartiles)", "q1": q1, "median": median, "q3": q3}
        elif levels is None:
            yield row | {"level": "distinct values", "count": values[rows].nunique()}
        elif rows.any():
            counts = np.bincount(levels.codes[rows], minlength=len(levels.categories))
            for level, count in zip(levels.categories, counts, strict=True):
                yield row | {"level": level, "count": count, "share": count / rows.sum()}


def baseline_numbers(
    cohort: Cohort, groups: pd.Categorical | None = None, columns: Sequence[str] | None = None
) -> pd.DataFrame:
    """A row per level and group of the covariates, or of every column if none is chosen. Shares are of known values."""
    masks, names = _masks(cohort, groups), cohort.covariates or cohort.clinical if columns is None else columns
    rows = [row for name in names for row in _summaries(cohort, name, masks)]
    return pd.DataFrame(rows, columns=_BASELINE).astype({"count": "Int64"})


def compared_baseline(cohort: Cohort, groups: pd.Categorical, columns: Sequence[str], seed: int) -> pd.DataFrame:
    """With each variable's test between the groups, in which a patient counts once."""
    codes = groups.codes if cohort.outcome is None else np.where(cohort.outcome.repeated, -1, groups.codes)

    def test(values: pd.Series) -> tuple[str, float]:
        if _is_measured(values):
            return rank_test(values.to_numpy(float), codes)
        return count_test(pd.Categorical(values).codes, codes, seed) if values.nunique() <= MOST_LEVELS else UNTESTED

    tests = pd.DataFrame([test(cohort.clinical[name]) for name in columns], list(columns), ["test", "p"])
    return baseline_numbers(cohort, groups, columns).join(tests, on="variable")


def _cell(row: dict[str, Any]) -> str:
    if pd.notna(row["count"]):
        return f"{row['count']:,}" + ("" if np.isnan(row["share"]) else f" ({row['share']:.0%})")
    low, middle, high = (np.format_float_positional(row[q], 4, fractional=False, trim="-") for q in _BASELINE[-3:])
    return "" if np.isnan(row["median"]) else f"{middle} ({low} to {high})"


def shown_baseline(
    numbers: pd.DataFrame, cohort: Cohort, groups: pd.Categorical | None = None, seen: pd.Categorical | None = None
) -> pd.DataFrame:
    """As in a paper: a column per group. `seen` has the `groups` under the names that readers see."""
    masks, rows, tested = _masks(cohort, groups), [], "p" in numbers
    variables: dict[str, dict[str, list[dict[str, Any]]]] = {}
    for row in numbers.to_dict("records"):
        variables.setdefault(row["variable"], {}).setdefault(row["level"], []).append(row)
    for name, levels in variables.items():
        first = next(iter(levels.values()))[0]
        last = [f"{first['missing']:,} ({first['missing'] / len(cohort):.0%})"]
        last += [f"{p_text(first['p'])} ({first['test']})" if first["test"] else ""] if tested else []
        for level, part in levels.items():
            cells = {row["group"]: _cell(row) for row in part}
            rows.append([cohort.heading(name), cohort.level(name, level), *(cells.get(g, "") for g in masks), *last])
            last = [""] * len(last)
    headings = [f"{name} (n = {mask.sum():,})" for name, mask in _masks(cohort, seen, seen=True).items()]
    return pd.DataFrame(rows, columns=["variable", "level", *headings, "missing", *(["test"] if tested else [])])


def baseline_table(cohort: Cohort) -> pd.DataFrame:
    return shown_baseline(baseline_numbers(cohort), cohort)


def follow_up_table(outcome: Survival) -> pd.DataFrame:
    """Medians with 95% intervals. Follow-up is by reverse Kaplan-Meier, in which censoring is the event."""
    curves = {
        "Follow-up (reverse Kaplan-Meier)": kaplan_meier(outcome.reversed()),
        "Time to the event": event_curve(outcome),
    }
    return pd.DataFrame(
        [(name, *map(curve.median, ("survival", "low", "high")), outcome.unit) for name, curve in curves.items()],
        columns=["measure", "median", "low", "high", "unit"],
    )


def population(cohort: Cohort, variables: tuple[str, ...]) -> Population:
    """Variable, level and summary: the outcome, then these clinical columns and no others."""
    rows = [("Patients", "", f"{len(cohort):,}")]
    if isinstance(outcome := cohort.outcome, Survival):
        follow_up = follow_up_table(outcome)["median"].iloc[0]
        rows += [
            ("Events", "", f"{outcome.event.sum():,}"),
            ("Follow-up", "median", "not reached" if np.isnan(follow_up) else outcome.at(follow_up)),
        ]
    elif isinstance(outcome, Classes) and outcome.positive is not None:
        rows.append(("Predicted class", "", f"{outcome.y.sum():,} ({outcome.y.mean():.0%})"))
    if variables:
        table = baseline_table(replace(cohort, covariates=variables, outcome=None, labels={}))
        rows += [(str(name), str(level), str(summary)) for name, level, summary in table.iloc[:, :3].to_numpy()]
    return tuple(rows)
