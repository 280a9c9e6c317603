"""The simulated cohorts of Šilhavá and Smrž (2010), after Boulesteix et al. (2008).

The paper's generator fixes R's seed. Drawing the same numbers in the same order gives the very cohorts behind its
tables, which matters because the AUCs of one cohort differ from the next one's by up to 0.1.
"""

from itertools import accumulate

import numpy as np
import pandas as pd
from scipy.special import ndtri

from prognos_core.data.cohort import Cohort
from prognos_core.data.outcome import Classes

PATIENTS, GENES, INFORMATIVE, CLINICAL = 500, 1000, 50, 5
_SEED = 1


class _RandomAsInR:
    """R's default generator after `set.seed`, with `sample` as it was before R 3.6."""

    def __init__(self, seed: int) -> None:
        words = list(accumulate(range(675), lambda word, _: (69069 * word + 1) % 2**32, initial=seed))
        self._twister = np.random.MT19937()
        self._twister.state = {"bit_generator": "MT19937", "state": {"key": np.array(words[-624:]), "pos": 624}}

    def uniform(self, count: int) -> np.ndarray:
        return self._twister.random_raw(count) / 2**32

    def normal(self, rows: int, columns: int) -> np.ndarray:
        coarse, fine = self.uniform(2 * rows * columns).reshape(columns, rows, 2).T
        return ndtri((np.floor(2**27 * coarse) + fine) / 2**27)

    def sample(self, size: int, count: int) -> list[int]:
        left, drawn = list(range(size)), []
        for number in self.uniform(count):
            at = int(number * len(left))
            left[at], left[-1] = left[-1], left[at]
            drawn.append(left.pop())
        return drawn


def simulate(redundant: bool, gene_shift: float = 0.25, clinical_shift: float = 1.0) -> Cohort:
    """Standard normal data in which the cases are shifted.

    If `redundant`, every case is shifted in both the informative genes and the clinical variables. If not, a coin
    gives each case only one of the two shifts.
    """
    random = _RandomAsInR(_SEED)
    case = np.isin(range(PATIENTS), random.sample(PATIENTS, PATIENTS // 2))
    coin = np.zeros(PATIENTS, bool)
    if not redundant:
        coin[case] = random.uniform(PATIENTS // 2) <= 0.5
    genes, variables = random.normal(PATIENTS, GENES), random.normal(PATIENTS, CLINICAL)
    genes[case if redundant else coin, :INFORMATIVE] += gene_shift
    variables[case & ~coin] += clinical_shift
    samples = pd.Index([f"sim{number + 1:03d}" for number in range(PATIENTS)], name="sample")
    names = [f"{'signal' if number < INFORMATIVE else 'noise'}_{number + 1:04d}" for number in range(GENES)]
    covariates = tuple(f"z{number + 1}" for number in range(CLINICAL))
    labels = np.where(case, "poor", "good")
    clinical = pd.DataFrame(variables, samples, covariates).assign(**{"class": pd.Categorical(labels)})
    name = f"Synthetic, {'redundant' if redundant else 'complementary'}"
    return Cohort(name, pd.DataFrame(genes, samples, names), clinical, Classes(labels, "class", "poor"), covariates)
