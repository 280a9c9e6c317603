"""The tables that describe a cohort in a paper: patient flow, baseline characteristics and follow-up."""

from collections.abc import Iterator
from dataclasses import astuple
from typing import Any

import numpy as np
import pandas as pd

from prognos_core.data.cohort import Cohort, FlowStep
from prognos_core.data.outcome import Classes, Survival
from prognos_core.stats.survival.curves import event_curve, kaplan_meier

_MOST_LEVELS = 12
_FEW_NUMBERS = 5  # up to this many distinct numbers are codes, as in grade 1 to 3
_BASELINE = ["variable", "level", "group", "patients", "missing", "count", "share", "q1", "median", "q3"]


def flow_table(cohort: Cohort) -> pd.DataFrame:
    """Columns: step, excluded, remaining. The last row is the cohort as analysed."""
    steps = [*cohort.flow, FlowStep("Analysed", 0, len(cohort))]
    return pd.DataFrame(map(astuple, steps), columns=["step", "excluded", "remaining"])


def _groups(cohort: Cohort, seen: bool = False) -> dict[str, np.ndarray]:
    """Everyone, and each class. Survival gives no groups: those without an event are only censored."""
    groups = {"all": np.ones(len(cohort), bool)}
    if isinstance(outcome := cohort.outcome, Classes) and len(outcome.levels) <= 6:
        for level in outcome.levels:
            words = (cohort.label(outcome.name), cohort.level(outcome.name, level)) if seen else (outcome.name, level)
            groups["{} {}".format(*words)] = outcome.labels == level
    return groups


def _summaries(cohort: Cohort, name: str, rows: np.ndarray) -> Iterator[dict[str, Any]]:
    values = cohort.clinical[name]
    if pd.api.types.is_numeric_dtype(values) and values.nunique() > _FEW_NUMBERS:
        q1, median, q3 = values[rows].quantile([0.25, 0.5, 0.75])
        yield {"level": "median (quartiles)", "q1": q1, "median": median, "q3": q3}
    elif values.nunique() > _MOST_LEVELS or not values.count():
        yield {"level": "distinct values", "count": values[rows].nunique()}
    elif (counts := cohort.groups(name)[rows].value_counts(sort=False)).any():
        yield from ({"level": level, "count": n, "share": n / counts.sum()} for level, n in counts.items())


def baseline_numbers(cohort: Cohort) -> pd.DataFrame:
    """A row per level and group of the covariates, or of every column if none is chosen. Shares are of known values."""
    groups = _groups(cohort)
    rows = [
        {"variable": name, "group": group, "patients": mask.sum(), "missing": cohort.clinical[name][mask].isna().sum()}
        | summary
        for name in cohort.covariates or cohort.clinical
        for group, mask in groups.items()
        for summary in _summaries(cohort, name, mask)
    ]
    return pd.DataFrame(rows, columns=_BASELINE).astype({"count": "Int64"})


def _cell(row: dict[str, Any]) -> str:
    if pd.notna(row["count"]):
        return f"{row['count']:,}" + ("" if np.isnan(row["share"]) else f" ({row['share']:.0%})")
    low, middle, high = (np.format_float_positional(row[q], 4, fractional=False, trim="-") for q in _BASELINE[-3:])
    return "" if np.isnan(row["median"]) else f"{middle} ({low} to {high})"


def shown_baseline(numbers: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    """As in a paper: a column per group."""
    groups, rows = _groups(cohort), []
    for name, variable in numbers.groupby("variable", sort=False):
        gaps = variable["missing"].iloc[0]
        missing = f"{gaps:,} ({gaps / len(cohort):.0%})"
        for level, part in variable.groupby("level", sort=False):
            cells = {row["group"]: _cell(row) for row in part.to_dict("records")}
            rows.append(
                [cohort.heading(name), cohort.level(name, level), *(cells.get(group, "") for group in groups), missing]
            )
            missing = ""
    headings = [f"{name} (n = {mask.sum():,})" for name, mask in _groups(cohort, seen=True).items()]
    return pd.DataFrame(rows, columns=["variable", "level", *headings, "missing"])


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
