"""The clinical model's table of odds or hazard ratios."""

import pandas as pd

from prognos_core.data.cohort import Cohort
from prognos_core.stats.regression.ratios import RatioModel
from prognos_core.stats.regression.variables import terms_of, well_referenced


def clinical_ratios(cohort: Cohort) -> pd.DataFrame | None:
    """By maximum likelihood on the patients without gaps, as R's glm and coxph give them."""
    columns = [cohort.clinical[name] for name in cohort.covariates if not terms_of(cohort.clinical[name]).empty]
    target = cohort.target()
    model = RatioModel.of(well_referenced(columns, target), target, ~target.repeated) if columns else None
    return None if model is None else model.table()
