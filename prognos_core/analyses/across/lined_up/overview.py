"""Several cohorts side by side: their genes, endpoints and patients."""

import numpy as np
import pandas as pd

from prognos_core.analyses.across.lined_up.lining import AcrossSettings
from prognos_core.analyses.cohort.description import follow_up_table
from prognos_core.analyses.result import Numbers
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.outcome import Survival


def compute(cohorts: Cohorts, settings: AcrossSettings) -> Numbers:
    shared = [[len(a.genes.intersection(b.genes)) for b in cohorts] for a in cohorts]
    follow_up = [
        follow_up_table(c.outcome).loc[0, "median"] if isinstance(c.outcome, Survival) else np.nan for c in cohorts
    ]
    return {"shared": np.array(shared), "follow_up": pd.Series(follow_up, dtype=float)}
