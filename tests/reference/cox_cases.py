"""The cohort of cox_models.R, and R's results for it."""

import json
from dataclasses import replace
from pathlib import Path

import pandas as pd

from prognos_core.data.cohort import Cohort
from prognos_core.data.outcome import Survival

R = json.loads(Path(__file__).with_name("cox_models.json").read_text())
DATA = pd.DataFrame(R["data"]).astype({"grade": "category", "centre": "category", "age": float, "time": float})
COLUMNS = [DATA[name] for name in ("age", "marker", "grade")]


def outcome(*parts, data=DATA):
    """With any of entry, strata and causes."""
    given = {"entry": data.entry.to_numpy(float), "strata": data.centre.to_numpy(str), "causes": data.cause.to_numpy()}
    return Survival(data.time.to_numpy(), (data.cause == 1).to_numpy(), **{part: given[part] for part in parts})


def cohort(*parts, **columns):
    samples = pd.Index([f"P{number:03}" for number in range(len(DATA))])
    clinical = DATA[["age", "marker", "grade", "centre"]].assign(**columns).set_axis(samples)
    target = replace(outcome(*parts), unit="months")
    return Cohort("made up", pd.DataFrame(index=samples), clinical, target, ("age", "marker", "grade"))
