"""How often the suitability check refuses held-out patients: as they are, and after common mistakes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.timing import markdown, six_cohorts
from prognos_core.analyses.fit import MODEL_FILE, fit
from prognos_core.data.cohort import Cohort
from prognos_core.data.source import Upload
from prognos_core.frozen.file import load_model
from prognos_core.frozen.suitability import FAILED, align, check
from prognos_core.validation.splits import k_fold

CHANGES: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "as they are": lambda values: values,
    "half the genes": lambda values: values.iloc[:, ::2],
    "not logged": lambda values: 2**values,
    "divided by 3.3, as log10 for log2": lambda values: values * np.log10(2),
    "1 added to every value": lambda values: values + 1,
    "gene names shuffled": lambda values: values.set_axis(np.random.default_rng(0).permutation(values.columns), axis=1),
}


def refusals(cohort: Cohort) -> dict[str, int]:
    counts = dict.fromkeys(CHANGES, 0)
    for split in k_fold(cohort.target(), 5):
        result = fit(cohort.take(split.train), model="ridge", folds=2, repeats=1, jobs=1)
        frozen, test = load_model(Upload("model", result.files[MODEL_FILE])), cohort.take(split.test)
        for change, apply in CHANGES.items():
            checks = check(frozen, align(frozen, replace(test, expression=apply(test.expression))))
            counts[change] += int((checks["status"] == FAILED).sum())
    return {"patients": len(cohort), **counts}


if __name__ == "__main__":
    table = pd.DataFrame({name: refusals(cohort) for name, cohort in six_cohorts().items()})
    print(markdown(table.rename_axis("Samples").reset_index()))
