"""The clinical model's ratios, for readers."""

import pandas as pd

from prognos_core.analyses.result import Result
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import some
from prognos_core.stats.regression.ratios import SEPARATES


def tell_clinical_ratios(result: Result, cohort: Cohort, table: pd.DataFrame | None, section: str = "") -> None:
    if table is None:
        return
    text = (
        f"From the {table['patients'].iloc[0]:,} of {len(cohort):,} patients without gaps, per unit of each variable."
    )
    terms = [cohort.term(row.variable, row.term) for row in table.itertuples()]
    shown = table.assign(term=terms).drop(columns=["variable", "patients", "events"])
    if len(separating := shown["term"][table["note"] == SEPARATES]):
        result.notes.append(f"These terms separate the outcomes, and have no ratio: {some(separating)}.")
    result.add_table("clinical_ratios", table, f"Clinical model: {cohort.target().ratio} ratios", text, section, shown)
