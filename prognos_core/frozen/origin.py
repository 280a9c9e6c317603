"""What a model file may say of where its patients came from."""

import pandas as pd

from prognos_core.data.cohort import Cohort
from prognos_core.readers.files.cells import name_key
from prognos_core.runtime.settings import split_list


def is_id(values: pd.Series) -> bool:
    return values.dtype == "category" and values.nunique() > max(values.count() * 0.8, 5)


def public_origin(cohort: Cohort) -> tuple[str, tuple[str, ...]]:
    """The cohort's name and filters, unless they name a patient, as the name of one sample's file does."""
    id_columns = tuple(f"{name_key(name)}_" for name, values in cohort.clinical.items() if is_id(values))
    rules = split_list(cohort.origin.value("--where"))
    public = tuple(rule for rule in rules if not name_key(rule).startswith(id_columns))
    private = [*(rule for rule in rules if rule not in public), *(str(s) for s in cohort.samples if len(str(s)) > 2)]
    return "an unnamed cohort" if any(text in cohort.name for text in private) else cohort.name, public
