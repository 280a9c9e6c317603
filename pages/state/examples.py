"""The example cohorts: public data that nothing changes, so one reading serves every user."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from prognos_core.data.cohort import Cohort

# Behind the pictures on Start and the tour. It is the slowest to read.
SHOWCASE = "breast_unc_gse1992"


@cache
def example_cohort(name: str) -> Cohort:
    from prognos_core.readers.cohort import load_cohort

    return load_cohort(example=name)
