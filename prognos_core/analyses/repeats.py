"""Several samples of one patient, found once for a cohort."""

from dataclasses import replace

import numpy as np

from prognos_core.data.cohort import Cohort, remembered
from prognos_core.data.errors import counted
from prognos_core.validation.patients import patient_numbers, repeat_rows
from prognos_core.validation.splits import id_order


@remembered
def repeats_of(cohort: Cohort) -> np.ndarray:
    return repeat_rows(cohort.expression)


def patients_of(cohort: Cohort) -> np.ndarray:
    return patient_numbers(cohort.expression, cohort.outcome.patients if cohort.outcome else None, repeats_of(cohort))


def with_patients_known(cohort: Cohort) -> Cohort:
    if cohort.outcome is None:
        return cohort
    known = replace(cohort, outcome=replace(cohort.outcome, patients=patients_of(cohort)))
    known.memo[repeats_of] = repeats_of(cohort)
    return known


def each_patient_once(cohort: Cohort) -> tuple[Cohort, list[str]]:
    """For tests that take every row to be another patient; and a note, if anyone was there twice."""
    if (outcome := with_patients_known(cohort).outcome) is None:
        return cohort, []
    order = id_order(cohort.samples)
    repeated = outcome[order].repeated[order.argsort()]
    if not repeated.any():
        return cohort, []
    return cohort.take(~repeated), [
        f"Left out, so that each patient counts once: {counted(repeated.sum(), 'sample')} with the outcome of "
        "another, and all but the same profile."
    ]
