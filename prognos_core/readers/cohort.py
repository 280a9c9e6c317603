"""Files or an example to a Cohort."""

import io
from dataclasses import replace
from typing import Any

import pandas as pd

from prognos_core.data.cohort import Cohort, FlowStep, Origin, Preparation
from prognos_core.data.outcome import Classes, Outcome, Survival
from prognos_core.data.paths import ASSETS
from prognos_core.data.source import Source, Upload, source_name
from prognos_core.readers.examples import EXAMPLES
from prognos_core.readers.settings import DataSettings


def _read(source: Source) -> pd.DataFrame:
    name = source_name(source)
    return pd.read_csv(
        io.BytesIO(source.content) if isinstance(source, Upload) else source,
        sep="," if ".csv" in name else "\t",
        index_col=0,
        skiprows=2 if name.endswith(".gct") else 0,
        compression="gzip" if name.endswith(".gz") else None,
    )


def load_expression(source: Source, scale: str = "auto", like: Preparation | None = None) -> Cohort:
    expression = _read(source).select_dtypes("number").T.astype(float)
    return Cohort(source_name(source), expression, expression[[]])


def load_cohort(settings: DataSettings | None = None, **values: Any) -> Cohort:
    given = settings = (settings or DataSettings()).replace(**values)
    origin, name, event_name = Origin(tuple(given.arguments()), given.digests()), "", settings.event
    if settings.example:
        example = EXAMPLES[settings.example]
        origin, name, event_name = replace(origin, credit=example.credit), example.title, example.event_name
        if example.synthetic:
            from prognos_core.readers.simulation import simulate

            return replace(simulate(settings.example == "synthetic_redundant"), name=name, origin=origin)
        folder = ASSETS / "cohorts" / settings.example
        defaults = {key: v for key, v in example.defaults.items() if getattr(settings, key) in (None, "auto")}
        settings = settings.replace(
            expression=folder / "expression.tsv.gz", clinical=folder / "clinical.tsv", **defaults
        )
    cohort = load_expression(settings.expression[0])
    clinical = _read(settings.clinical[0]).reindex(cohort.samples) if settings.clinical else cohort.clinical
    clinical = clinical.apply(lambda c: c.astype("category" if c.dtype == object else float))
    outcome: Outcome | None = None
    if settings.label:
        labels = replace(cohort, clinical=clinical).groups(settings.label).to_numpy(str)
        outcome = Classes(labels, settings.label, settings.positive or max(labels.tolist()))
    elif settings.time:
        time, event = clinical[settings.time].to_numpy(), clinical[settings.event].to_numpy() == 1
        unit = settings.time_unit.replace("auto", "")
        outcome = Survival(time, event, event_name or "event", unit, settings.horizon)
    return replace(
        cohort,
        name=name or cohort.name,
        clinical=clinical,
        outcome=outcome,
        covariates=settings.covariates or (),
        flow=(FlowStep("Samples in the expression file", 0, len(cohort)),),
        origin=origin,
    )
