"""Cohorts' estimates with their intervals, pooled on the scale that suits each metric."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from prognos_core.analyses.across.external_measures import ESTIMATE
from prognos_core.stats.intervals import Z95
from prognos_core.stats.pooling import pool

POOLED = "pooled"
RATIOS = ("ratio", "adjusted_ratio", "observed_expected", "mine_beside", "rival_beside", "rival_ratio")
SHARES = ("c_index", "auc", "clinical_c", "combined_c", "rival_c")
_RANGES = [*ESTIMATE, "predicted_low", "predicted_high"]
# An interval that reaches 0 or 1 would have no finite width on the logit scale.
_EDGE = 1e-3


def _scale(metric: str) -> tuple[Callable[[Any], Any], Callable[[Any], Any]]:
    """There and back."""
    if metric in RATIOS:
        return lambda values: np.log(np.where(values > 0, values, np.nan)), np.exp
    if metric in SHARES:
        return lambda values: logit(np.clip(values, _EDGE, 1 - _EDGE)), expit
    if metric in ("gain", "lead"):  # differences in C
        return np.asarray, lambda values: np.clip(values, -1, 1)
    return np.asarray, np.asarray


def on_scale(rows: pd.DataFrame, metric: str) -> tuple[np.ndarray, np.ndarray]:
    """The estimates, and the standard errors that their intervals imply."""
    estimate, low, high = _scale(metric)[0](rows[ESTIMATE].to_numpy(float)).T
    return estimate, (high - low) / (2 * Z95)


def with_pooled(table: pd.DataFrame, by: Sequence[str], hartung_knapp: bool) -> pd.DataFrame:
    """Each group of rows, with their weights, and then the cohort 'pooled' if two of them have an interval.

    The column `pooled` marks those rows, whatever a cohort may be called.
    """
    parts = []
    for _, rows in table.groupby([*by, "metric"], sort=False):
        metric = rows["metric"].iloc[0]
        found = pool(*on_scale(rows, metric), hartung_knapp)
        parts.append(rows.assign(weight=found.weights, pooled=False))
        if found.cohorts > 1:
            ranges = _scale(metric)[1]([getattr(found, name) for name in _RANGES])
            counts = rows.loc[found.weights > 0].filter(["patients", "events"]).sum()
            row = {**rows.iloc[0][[*by, "metric"]], **counts, **dict(zip(_RANGES, ranges, strict=True))}
            parts.append(pd.DataFrame([row]).assign(cohort=POOLED, i2=found.i2, cohorts=found.cohorts, pooled=True))
    columns = dict.fromkeys([*table, "weight", "i2", *_RANGES, "cohorts", "pooled"])
    return pd.concat(parts or [table], ignore_index=True).reindex(columns=list(columns)).astype({"pooled": bool})
