"""Each patient's survival curve from trees that did not see them."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from prognos_core.data.cohort import Cohort
from prognos_core.data.outcome import Survival
from prognos_core.methods.trees.model import TreeModel
from prognos_core.stats.intervals import Estimate
from prognos_core.validation.loop import validate
from prognos_core.validation.splits import Plan

PERSONAL_CURVES = "Personal curves"
_STEPS = 24


def _long(estimate: Estimate, samples: pd.Index, times: np.ndarray, given: np.ndarray) -> pd.DataFrame:
    columns = {"sample": samples.repeat(len(times)), "given": given.repeat(len(times))}
    values = {"event_free": 1 - estimate.value, "low": 1 - estimate.high, "high": 1 - estimate.low}
    table = pd.DataFrame(columns | {"time": np.tile(times, len(samples))} | {k: v.ravel() for k, v in values.items()})
    # The last time before `given` stands for it: both are certain.
    return table.assign(time=np.maximum(table["time"], table["given"])).drop_duplicates(["sample", "time"])


def _curves(times: np.ndarray, given: pd.DataFrame, model: TreeModel, test: pd.DataFrame) -> pd.DataFrame:
    """A curve for each column of `given`, which holds times that a patient is taken to have survived, or NaN."""
    design, curves = model.encode(test), []
    for survived in given.loc[test.index].to_numpy().T:
        if (known := ~np.isnan(survived)).any():
            estimate = model.estimate_design(design[known], times, True, survived[known])
            curves.append(_long(estimate, test.index[known], times, survived[known]))
    return pd.concat(curves)


def each_once(plan: Plan) -> Plan:
    """Every patient is held out once: alone, or in a fold."""
    return replace(plan, pooled=True) if plan.scheme == "leave-one-out" else replace(plan, scheme="k-fold", repeats=1)


def patient_tables(cohort: Cohort, model: TreeModel, plan: Plan) -> dict[str, pd.DataFrame]:
    """The tables patients and, for survival, curves."""
    target, outcome = cohort.target(), cohort.outcome
    patients = pd.DataFrame({"sample": cohort.samples, "state": target.states.astype(object)})
    times, given = np.zeros(1), pd.DataFrame({"start": 0.0}, cohort.samples)
    if isinstance(outcome, Survival):
        horizon = outcome.horizon
        times = np.union1d(np.linspace(0, outcome.time.max(), _STEPS + 1), [horizon])
        given = given.assign(half=horizon / 2, whole=horizon, own=np.where(outcome.event, np.nan, outcome.time))
        patients = patients.assign(time=outcome.time, event=outcome.event.astype(int))
    inspect = partial(_curves, times, given)
    held_out = validate(
        {"trees": model}, cohort.features(), target, each_once(plan), inspect=inspect, stage=PERSONAL_CURVES
    )
    curves = pd.concat(held_out.details["trees"].values()).drop_duplicates(["sample", "given", "time"])
    curves = curves.sort_values(["sample", "given", "time"])
    at = curves[curves["time"] == (target.horizon or 0)]
    risk = at[["sample", "given"]].assign(probability=1 - at["event_free"], low=1 - at["high"], high=1 - at["low"])
    patients = risk[risk["given"] == 0].drop(columns="given").merge(patients)
    if not isinstance(outcome, Survival):
        return {"patients": patients}
    early = patients.loc[patients["state"] == "unknown", ["sample", "time"]].rename(columns={"time": "given"})
    later = risk.merge(early).set_index("sample").drop(columns="given").add_suffix("_given_follow_up")
    return {"curves": curves, "patients": patients.join(later, "sample")}
