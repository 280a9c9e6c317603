"""Pooled rows as a forest plot, and in a methods text."""

from functools import partial

import pandas as pd

from prognos_core.analyses.across.transfer.pooled_rows import RATIOS, SHARES
from prognos_core.analyses.result import Result
from prognos_core.data.errors import counted
from prognos_core.figures.survival.pooled_forest import READING, pooled_forest
from prognos_core.stats.pooling import METHOD, NORMAL_METHOD


def cohort_names(table: pd.DataFrame) -> pd.Series:
    return table["cohort"].mask(table["pooled"], "All, pooled")


def pooling_methods(interval: str) -> str:
    return (
        "Ratios on the log scale, C and the AUC on the logit scale, and all else as it stands, each with the standard "
        f"error that its interval implies, {METHOD if interval == 'hartung-knapp' else NORMAL_METHOD}."
    )


def add_forest(result: Result, name: str, rows: pd.DataFrame, axis: str, title: str, section: str) -> None:
    """`rows` are of one metric, and may have a `heading`. Without an estimate there is no figure."""
    if rows["estimate"].isna().all():
        return
    metric = rows["metric"].iloc[0]
    reference = 0.5 if metric in SHARES else 1.0 if metric in (*RATIOS, "calibration_slope") else 0.0
    events = [counted(int(count), "event").replace(" ", "\N{NO-BREAK SPACE}") for count in rows["events"]]
    labels = [
        f"Pooled (I² {row.i2:.0%})" if row.pooled else f"{row.cohort} ({count})"
        for row, count in zip(rows.itertuples(), events, strict=True)
    ]
    draw = partial(pooled_forest, rows.assign(label=labels), axis, reference, metric in RATIOS)
    result.add_figure(name, draw, title, READING, section)
