"""The simulated cohorts of Šilhavá and Smrž (2010), after Boulesteix et al. (2008)."""

import numpy as np
import pandas as pd

from prognos_core.data.cohort import Cohort
from prognos_core.data.outcome import Classes

PATIENTS, GENES, INFORMATIVE, CLINICAL = 500, 1000, 50, 5


def simulate(redundant: bool, gene_shift: float = 0.25, clinical_shift: float = 1.0, seed: int = 0) -> Cohort:
    """Standard normal data in which the cases are shifted.

    If `redundant`, every case is shifted in both the informative genes and the clinical variables. If not, a coin
    gives each case only one of the two shifts.
    """
    rng = np.random.default_rng(seed)
    case = np.arange(PATIENTS) % 2 == 1
    coin = rng.random(PATIENTS) < 0.5
    genes, variables = rng.normal(size=(PATIENTS, GENES)), rng.normal(size=(PATIENTS, CLINICAL))
    genes[case & (redundant | coin), :INFORMATIVE] += gene_shift
    variables[case & (redundant | ~coin)] += clinical_shift
    samples = pd.Index([f"sim{number + 1:03d}" for number in range(PATIENTS)], name="sample")
    names = [f"{'signal' if number < INFORMATIVE else 'noise'}_{number + 1:04d}" for number in range(GENES)]
    covariates = tuple(f"z{number + 1}" for number in range(CLINICAL))
    labels = np.where(case, "poor", "good")
    clinical = pd.DataFrame(variables, samples, covariates).assign(**{"class": pd.Categorical(labels)})
    name = f"Synthetic, {'redundant' if redundant else 'complementary'}"
    return Cohort(name, pd.DataFrame(genes, samples, names), clinical, Classes(labels, "class", "poor"), covariates)
