"""One table with a cohort column, as several cohorts."""

from dataclasses import replace

import numpy as np
import pandas as pd

from prognos_core.data.cohort import Cohort, FlowStep, Note
from prognos_core.data.cohorts import MOST_COHORTS, Cohorts
from prognos_core.data.errors import PrognosError, counted, some
from prognos_core.data.outcome import Survival
from prognos_core.readers.clinical.follow_up import is_outcome
from prognos_core.readers.files.cells import name_key

_ENDPOINT_COLUMNS = ("endpoint", "end_point", "endpoint_type", "event_type")


def names_cohorts(column: str) -> bool:
    return bool({"cohort", "study", "dataset", "series", "trial"} & set(name_key(column).split("_")))


def cohort_columns(cohort: Cohort) -> list[str]:
    """The columns that could tell cohorts apart, the likeliest first."""
    fit = [name for name, values in cohort.clinical.items() if 2 <= values.nunique() <= MOST_COHORTS]
    fit = [name for name in fit if not is_outcome(cohort, cohort.clinical[name])]
    return sorted(fit, key=lambda name: not names_cohorts(name))


def _part(whole: Cohort, rows: np.ndarray, name: str, column: str) -> Cohort:
    """As if it had come in files of its own: without what it never measured, and scaled on itself."""
    part = whole.take(rows)
    measured = part.expression.notna().any().to_numpy()
    columns = {
        title: values.cat.remove_unused_categories() if values.dtype == "category" else values
        for title, values in part.clinical.items()
        if title != column and values.notna().any()
    }
    outcome = part.outcome
    stated = next((values for title, values in columns.items() if name_key(title) in _ENDPOINT_COLUMNS), None)
    # One kind for a whole cohort names its endpoint. Several kinds are what happened to each patient.
    if isinstance(outcome, Survival) and stated is not None and stated.nunique(dropna=False) == 1:
        differs = whole.clinical[stated.name].nunique() > 1
        outcome = replace(outcome, name=whole.level(str(stated.name), stated.iloc[0])) if differs else outcome
    return replace(
        part,
        name=name,
        expression=part.expression if measured.all() else part.expression.loc[:, measured],
        clinical=pd.DataFrame(columns, part.samples),
        outcome=outcome,
        covariates=tuple(title for title in part.covariates if title in columns),
        flow=(FlowStep("Patients of this cohort in the table", 0, len(part)),),
        notes=(),
        whole=None,
    )


def split_cohort(whole: Cohort, column: str) -> Cohorts:
    groups = whole.groups(column)
    column, levels = str(groups.name), groups.cat.categories
    if is_outcome(whole, whole.clinical[column]):
        raise PrognosError(f"The column '{column}' is the outcome itself. Name another as `cohort_column`.")
    if not 2 <= len(levels) <= MOST_COHORTS:
        raise PrognosError(
            f"The column '{column}' has {counted(len(levels), 'value')}, and `cohort_column` needs from 2 to "
            f"{MOST_COHORTS}. These would do: {some(cohort_columns(whole), 8) or 'none'}."
        )
    first, *rest = (_part(whole, (groups == level).to_numpy(), whole.level(column, level), column) for level in levels)
    notes = whole.notes
    if count := int(groups.isna().sum()):
        notes += (Note("Excluded", f"In no cohort: {some(whole.samples[groups.isna()], 50)}.", count),)
    origin = replace(whole.origin, arguments=(*whole.origin.arguments, "--cohort-column", column))
    # What was noted of the whole table is told once.
    return Cohorts((replace(first, notes=notes), *rest), origin)
