"""Inputs that already know the outcome: a signature made from these patients, or a second endpoint."""

import pandas as pd

from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import some
from prognos_core.data.outcome import Survival
from prognos_core.data.source import Source
from prognos_core.readers.vocabulary import ENDPOINT, Names

_FOLLOW_UP = Names(
    "event|fustat|futime|vital|dead|death|died|deceased|alive|survival|follow_?up|relapsed?|recurrence|recurred|"
    "progression|progressed"
)
_FORECAST = Names("score|risk|index|signature|predicted|prior|previous|family")
_DERIVED_FROM = {
    "golub_all_aml": "leukemia_golub_train",
    "vantveer_er": "breast_vantveer78",
    "vantveer_metastasis": "breast_vantveer78",
}


def derived_from_note(signature: Source | None, cohort: Cohort) -> list[str]:
    """A warning, if the signature is being tried on the patients it was made from."""
    if isinstance(signature, str) and _DERIVED_FROM.get(signature) in cohort.origin.arguments:
        return ["This signature was derived from these very patients, so it looks better here than it is."]
    return []


def is_follow_up(cohort: Cohort, values: pd.Series) -> bool:
    """Whether a clinical column looks like another endpoint's time or status, by its name or its values."""
    name, outcome = str(values.name), cohort.outcome
    if (name in ENDPOINT or name in _FOLLOW_UP) and name not in _FORECAST and name not in cohort.genes:
        return True
    # Two endpoints share the time of every patient who had neither event.
    if not isinstance(outcome, Survival) or values.dtype != float:
        return False
    shared = values[values == outcome.time]
    return shared.nunique() >= 10 and len(shared) > len(values) / 4


def follow_up_note(cohort: Cohort) -> list[str]:
    """A warning, if a covariate was probably not known when follow-up began."""
    if names := [name for name in cohort.covariates if is_follow_up(cohort, cohort.clinical[name])]:
        return [
            f"Among the covariates, {some(names)} seems to have been recorded during follow-up. Whatever uses it reads "
            "part of the outcome and looks better than it is. Remove it, unless it was known at the start."
        ]
    return []
